"""General-purpose helpers with no knowledge of senses or graphs."""

"""Arrays to dendrograms, communities, senses, labels and scores. No database."""

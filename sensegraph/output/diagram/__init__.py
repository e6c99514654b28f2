"""The diagram of a word and its senses."""

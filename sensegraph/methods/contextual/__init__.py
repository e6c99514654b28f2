"""The default method: senses from the substitutes of one pass of a masked language model."""

"""Dictionary-based operations: matching induced senses, and storing and applying the JAIST models."""

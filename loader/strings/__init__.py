"""Dictionary encoding of strings in bulk."""

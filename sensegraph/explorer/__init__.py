"""A web interface for reading and editing the senses of a graph."""

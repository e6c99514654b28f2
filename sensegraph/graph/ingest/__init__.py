"""Changing the text of a graph: loading, replacing and removing sources."""

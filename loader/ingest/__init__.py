"""Deduplication of a load's input against the stored graph, and its division into shards."""

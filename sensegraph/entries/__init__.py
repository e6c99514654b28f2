"""Dictionary entries: their examples, collocations and similar senses."""

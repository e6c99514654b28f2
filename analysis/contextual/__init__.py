"""Senses from the encoder's vectors of a word's occurrences."""

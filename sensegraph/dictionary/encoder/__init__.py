"""Matching the senses of words that have a language model."""

"""Tokenized instances, training sets and the raw corpus."""

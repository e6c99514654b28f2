"""Senses from the words that a masked language model predicts in the position of a target."""

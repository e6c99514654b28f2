"""Senses from the substitutes that a masked language model predicts."""

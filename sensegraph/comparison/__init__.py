"""Comparison of the senses of words between periods, genres and corpora."""

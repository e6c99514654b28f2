"""Assigning stored senses to occurrences in running text, test sets and the corpus."""

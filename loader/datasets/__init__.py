"""Readers of test sets, keys, dictionaries, word lists and edge lists."""

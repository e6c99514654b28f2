"""Senses as communities among each word's graph neighbours, refined on the contexts of its occurrences."""

"""The stored form of a block: its tokens, its text and its table of passages."""

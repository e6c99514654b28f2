"""Co-occurrence counts, context features and occurrence samples of a tokenized corpus."""

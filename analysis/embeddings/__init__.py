"""Count-based word embeddings, and weighted sums of them."""

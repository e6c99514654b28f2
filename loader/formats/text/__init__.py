"""Running text: plain text and WikiExtractor output."""

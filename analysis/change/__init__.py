"""Statistics of the differences between groups of occurrences."""

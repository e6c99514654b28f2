"""Scoring keys and dendrogram cuts against gold senses."""

"""JAIST-1: clusters of instances, matched with dictionary senses."""

"""Jurgens 2011: a word has one sense for each link community that contains it."""

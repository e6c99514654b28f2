"""English: Penn Treebank tags from a perceptron tagger, and lemmas that depend on the tag."""

from sensegraph.loader.languages.english.language import English

__all__ = ["English"]

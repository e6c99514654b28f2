"""The tagger file: a graph's senses and classifiers, which tag text without a server."""

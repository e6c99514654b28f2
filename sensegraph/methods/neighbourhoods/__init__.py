"""The method without a model: each word's senses from its collocates and contexts."""

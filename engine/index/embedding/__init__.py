"""Vectors: the models, their cache, and the background work that keeps them in step with the text."""

"""Glyph labeling: predictions, review queues, the training set and its scores."""

"""Decoding, encoding and image operations that belong to no single engine."""

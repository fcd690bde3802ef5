"""A short guided lesson for each paper."""

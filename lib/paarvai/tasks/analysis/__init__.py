"""Analysis of an arbitrary image with all three engines."""

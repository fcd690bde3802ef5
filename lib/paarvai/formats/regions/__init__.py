"""Text-region label formats, one module each. `format_detection.read_labels` reads any of them."""

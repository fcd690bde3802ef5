"""Training of the line recognizer and its language model."""

"""The `auto` method: a CTC line recognizer, a character language model, and fine-tuning on one book."""

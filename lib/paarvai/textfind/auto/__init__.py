"""The `auto` method: a fine-tunable network that predicts the kernel and the extent of each text instance."""

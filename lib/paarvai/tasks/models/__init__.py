"""The model lifecycle that every engine and method shares: reference, registry, training and transfer."""

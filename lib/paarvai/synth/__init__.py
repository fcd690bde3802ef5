"""Synthetic images: samples, simulated captures and training data."""

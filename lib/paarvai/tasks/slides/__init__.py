"""Slide use cases: managing decks, identifying photos and recordings, and evaluating the methods."""

"""Seeded recipes that train the shipped models. Not part of the wheel."""

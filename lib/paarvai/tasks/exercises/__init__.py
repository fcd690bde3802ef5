"""Exercises for a class: picking samples, scoring each student, agreement, and a consensus."""

"""Widgets of the Read and proofread page."""

"""Synthetic pages with exact layout ground truth, and training of the layout network."""

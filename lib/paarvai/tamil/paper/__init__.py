"""Kannan and Prabhakar's method: glyphs from a region probe, read by an HMM, an SVM and their fusion."""

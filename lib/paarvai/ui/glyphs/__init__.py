"""Widgets of the three glyph pages."""

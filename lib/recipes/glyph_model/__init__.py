"""The training recipe of the pretrained glyph model."""

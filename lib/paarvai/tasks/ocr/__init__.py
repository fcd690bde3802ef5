"""Use cases of the Tamil engine.

`glyphs` (the `paper` method's labeling and training) and `lines` (reading and proofreading) are independent
of each other. The label schemas, geometry and model access that they share lie below them, and the
importer, exporter and model backends that combine them lie above.
"""

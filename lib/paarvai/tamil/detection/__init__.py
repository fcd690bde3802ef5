"""Learned page layout for the `auto` method: line detection, blocks, tables and reading order."""

"""Checking text labels as a team: sharing images out, approving them, and finding label errors."""

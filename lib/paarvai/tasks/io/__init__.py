"""Input files, archives and output directories."""

"""The default method: shortlist retrieval, image registration and photometric verification."""

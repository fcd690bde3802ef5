"""Running tasks as background jobs, and batches in parallel."""

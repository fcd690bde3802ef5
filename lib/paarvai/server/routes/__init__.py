"""HTTP route handlers, one module for each resource."""

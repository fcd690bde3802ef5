"""The HTTP back end: application, authentication, middleware and routes."""

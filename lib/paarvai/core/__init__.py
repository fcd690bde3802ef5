"""Records, parameters, errors and metrics that every layer shares."""

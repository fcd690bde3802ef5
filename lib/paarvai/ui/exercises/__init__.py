"""The two sides of the Exercises page: a student's and the host's."""

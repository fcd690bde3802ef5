"""What a user asks for, written once for the pages and the command line."""

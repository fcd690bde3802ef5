"""The widgets of the slide pages."""

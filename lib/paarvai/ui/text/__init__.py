"""The widgets of the text-region pages."""

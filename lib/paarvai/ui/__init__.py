"""Streamlit widgets that the pages share, and their browser-side scripts in `static/`."""

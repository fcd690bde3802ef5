"""Page layout analysis, shared by both methods: from an image to text lines in reading order."""

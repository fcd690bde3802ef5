"""The Review page, and the review controls of the Label page."""

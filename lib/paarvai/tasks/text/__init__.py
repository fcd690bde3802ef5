"""Text regions: import and export, preannotation, training, detection and evaluation."""

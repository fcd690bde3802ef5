"""Line OCR: reading pages, merging corrections into the result, evaluation and output."""

"""What notebook cells said about boxes, so that running one again keeps the work on the canvas."""

"""One typed, documented function per box, and one module per family."""

"""Reading graphs from lines of text."""

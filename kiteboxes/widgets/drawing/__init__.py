"""Views as shapes and as still pictures. Nothing here needs a browser."""

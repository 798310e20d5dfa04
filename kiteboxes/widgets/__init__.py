"""The editor, forms, inspectors and views."""

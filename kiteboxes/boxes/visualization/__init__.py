"""The category Visualization. Only what is drawn is ever fetched."""

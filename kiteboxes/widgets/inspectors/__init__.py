"""The inspector of an output, and its tabs."""

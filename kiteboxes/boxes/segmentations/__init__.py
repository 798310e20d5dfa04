"""The categories Build segmentation, Use segmentation and Segmentation attributes."""

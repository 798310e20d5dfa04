"""The categories Vertex, Edge and Graph attributes, and Attribute propagation."""

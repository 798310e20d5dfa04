"""The categories Structure and Subgraph."""

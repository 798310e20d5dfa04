"""Machine learning: training models, applying them, and embeddings."""

"""Token features: linguistic columns, word embeddings, clusters and encoder vectors."""

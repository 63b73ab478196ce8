"""A small model that is distilled from any other model, and predicts without torch or spaCy."""

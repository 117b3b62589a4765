"""The scorers that need no encoder: sparse features, fixed word vectors, and the term list."""

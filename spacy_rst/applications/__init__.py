"""What users make of a tree: summaries, chunks and tables."""

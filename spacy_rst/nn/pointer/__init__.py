"""The top-down parsers: ours, the paper's, and their search."""

"""What gives a token its vector: a frozen transformer with adapters, or its spelling."""

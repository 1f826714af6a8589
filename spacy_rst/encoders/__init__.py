"""Thinc layers that give each token of a Doc a vector."""

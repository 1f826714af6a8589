"""Whole treebanks: their folders, splits and raw texts."""

"""Parsing many documents: reading them, the work on each, and writing the results."""

"""Measurements for the docs. Run each from the root, as `python -m benchmarks.NAME`."""

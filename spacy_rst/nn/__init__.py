"""The networks and searches. PyTorch only: nothing here imports spaCy or Thinc."""

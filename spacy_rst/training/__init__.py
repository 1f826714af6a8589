"""The registered functions that `spacy train` runs."""

"""Whole tasks over files: parsing corpora, converting, training and scoring."""

"""Dividing rows into folds, so that a model is judged on rows that it has not seen."""

"""Choosing which predictors a model sees."""

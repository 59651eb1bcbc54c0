"""Choosing a learner's parameters by cross-validation."""

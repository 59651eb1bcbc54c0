"""Fitting models that are linear in their terms: the numerics behind the basis learners."""

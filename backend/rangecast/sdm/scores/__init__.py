"""Judging predictions: metrics, thresholds, conformal sets and diagnostics."""

"""Proposing survey sites, and refitting a run with what was found there."""

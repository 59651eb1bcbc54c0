"""Uploaded records."""

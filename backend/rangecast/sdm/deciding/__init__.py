"""From maps to decisions: reserves and survey sites."""

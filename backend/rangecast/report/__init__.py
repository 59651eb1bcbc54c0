"""Charts and the colours of maps."""

"""Who changed, shared and downloaded what."""

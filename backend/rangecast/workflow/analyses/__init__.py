"""What every analysis writes, and those that explain a finished model or doubt it."""

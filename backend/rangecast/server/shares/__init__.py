"""Read-only links to a result's maps."""

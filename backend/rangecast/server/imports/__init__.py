"""Work that adds records or layers to a project: fetching them, and deriving them."""

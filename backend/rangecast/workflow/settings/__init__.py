"""Parts of the spec, and checks on it as a whole."""

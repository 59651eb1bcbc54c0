"""The charts and tables of a result's documents, for the app, the CLI and the report alike."""

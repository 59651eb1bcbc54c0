"""A result folder: its files, its summary, and what is asked of it without a refit."""

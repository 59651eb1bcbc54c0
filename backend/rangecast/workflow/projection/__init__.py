"""A model under other climates, or in other regions."""

"""Users' files in, clean records and layers out."""

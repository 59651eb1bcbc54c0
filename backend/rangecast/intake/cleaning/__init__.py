"""Finding the records that are wrong or doubtful, and those that the user has filtered out."""

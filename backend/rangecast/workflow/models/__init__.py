"""A fitted model as a file, and applying it to other layers, tables or records."""

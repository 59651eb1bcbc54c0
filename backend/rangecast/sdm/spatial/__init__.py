"""Terms that add to a model what its errors have in common with those nearby."""

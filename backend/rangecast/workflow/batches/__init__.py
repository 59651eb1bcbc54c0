"""Many species: their status as a batch, and what their maps say together."""

"""Work on a finished or imported model: costly maps, and projections."""

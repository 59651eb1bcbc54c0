"""How far new conditions lie from those that a model was fitted to."""

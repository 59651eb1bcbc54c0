"""How much of a range lies in each of a set of zones."""

# The cheapest model on a few folds, for tests that are not about modelling.
QUICK = {"learner": "glm", "validation": {"holdout": "blocks", "folds": 3}}

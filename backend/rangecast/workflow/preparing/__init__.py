"""From inputs and a spec to a checked study, with its background, folds and cost."""

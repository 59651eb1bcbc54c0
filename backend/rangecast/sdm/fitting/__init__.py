"""From rows to a model: its plan, the one procedure, its evaluation and its refits."""

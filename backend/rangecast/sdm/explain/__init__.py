"""Why a model predicts what it does, for each input predictor in its original units."""

"""Loading a model folder and predicting with it. Nothing here imports torch."""

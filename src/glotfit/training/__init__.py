"""The one training loop, with its recipes, heads, batches and checkpoints."""

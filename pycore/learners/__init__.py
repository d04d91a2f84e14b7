"""Finding the weights: step by step, or exactly."""

"""Backpropagation and its optimisers by hand. Read network.py, then optimizers.py."""

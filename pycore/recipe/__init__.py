"""From typed columns to a matrix of numbers. Everything fitted here sees training rows only."""

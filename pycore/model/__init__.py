"""A model: its preparation, its weights and the recipe that made them."""

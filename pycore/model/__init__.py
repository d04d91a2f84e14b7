"""A model: its recipe, its weights and the recipe that made them."""

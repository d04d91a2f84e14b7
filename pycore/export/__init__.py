"""A model in forms that need no pycore."""

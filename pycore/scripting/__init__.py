"""Runs the Python that a person types in the page. Only a worker of its own imports this."""

"""The page's one entry point: JSON requests in, JSON replies out."""

"""Serve the page on this computer, with or without a native engine behind it."""

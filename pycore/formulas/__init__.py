"""Filters and derived columns. A formula is parsed and walked, and never run as Python."""

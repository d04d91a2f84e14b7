"""Bytes to typed columns, with notes on what was decided."""

"""Plotly figures as plain JSON, defined once for the page, notebooks and the report."""

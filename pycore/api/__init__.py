"""The Python API: DataFrames in and out, and plotly.py figures."""

"""Tables, runs and notes. Every workflow is written here once, for the page, the CLI and Python."""

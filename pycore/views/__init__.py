"""What to show and say, as blocks that the page, the terminal and the report each draw."""

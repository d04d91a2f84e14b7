"""Set-up, the site build and the checks behind build.py. Standard library only."""

"""Decision trees. Read `bins`, then `growing`, then `boosted`."""

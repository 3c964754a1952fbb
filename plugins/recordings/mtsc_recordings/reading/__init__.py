"""From tables, folders and arrays to cases: a source, its roles, its rows, then recordings."""

"""SQLite: the driver, connections, and files that can be rebuilt."""

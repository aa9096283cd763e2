"""The memory file: its tables, backups and repair."""

"""The read-only dashboard for a browser."""

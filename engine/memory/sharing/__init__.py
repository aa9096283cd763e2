"""Decisions in files: the one that a team commits, and architecture decision records."""

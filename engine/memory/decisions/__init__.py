"""Decisions: what agents propose, what the owner confirms, and the code that they are anchored to."""

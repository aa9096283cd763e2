"""What outlives a session and the index: decisions, code areas, facts and the timeline."""

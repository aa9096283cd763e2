"""The Home view: what the agents are doing, what they changed, and what needs the owner."""

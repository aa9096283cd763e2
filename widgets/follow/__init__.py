"""The Follow view, for a narrow split beside an agent."""

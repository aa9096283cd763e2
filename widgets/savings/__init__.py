"""The Savings pane."""

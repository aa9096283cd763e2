"""The Sessions pane: sessions, their turns, their calls, and the payload of each."""

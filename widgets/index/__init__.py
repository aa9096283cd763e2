"""The Index pane."""

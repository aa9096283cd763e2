"""What surrounds the panes: tabs, status line, help and palette."""

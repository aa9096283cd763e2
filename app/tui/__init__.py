"""The terminal UI's shell. The panes and their parts are in `ctxdeck.widgets`."""

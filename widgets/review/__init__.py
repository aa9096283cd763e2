"""The Review pane, and the list of changes and the diff that it shares with Home."""

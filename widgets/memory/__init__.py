"""The Memory pane: the inbox, all that is remembered, and the dialogs in which the owner decides."""

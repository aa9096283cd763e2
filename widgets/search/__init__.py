"""The Search pane: a playground that asks what an agent would ask."""

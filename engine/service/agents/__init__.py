"""The operation through which adapters report a conversation. It stands above the others, and calls them."""

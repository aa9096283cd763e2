"""The code graph: symbols, and the edges that resolution finds between them."""

"""HTTP routes, as each web framework declares them."""

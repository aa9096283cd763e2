"""Questions put to the graph, and their answers as data and as text."""

"""The shape of a whole project, aspect by aspect."""

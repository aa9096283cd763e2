"""One module for each row of the engine's table of clients, named by its key, each with an `AGENT`."""

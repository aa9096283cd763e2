"""One module for each client that runs `ctxdeck hook`, named by its key, each with a `HOOK`."""

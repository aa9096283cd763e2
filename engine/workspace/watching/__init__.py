"""Learning which paths have changed: from the kernel where it can be trusted, else by looking."""

"""Windows, with the standard library alone: the hook takes locks and starts the engine too."""

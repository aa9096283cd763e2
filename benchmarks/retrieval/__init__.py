"""Search quality on an exam: a folder with `repos.json` and `annotations/<repo>.json`."""

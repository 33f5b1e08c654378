"""One module a section. Each has `run(options)`, which yields tables."""

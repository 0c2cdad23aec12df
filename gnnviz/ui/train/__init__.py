"""Train mode: watch a model learn."""

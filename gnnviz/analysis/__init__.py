"""Numbers derived from graphs and runs: metrics, check-up, layout, projection."""

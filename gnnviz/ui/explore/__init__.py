"""Explore mode: draw, edit and inspect the graph."""

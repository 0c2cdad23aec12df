"""Guided lessons that drive the real window."""

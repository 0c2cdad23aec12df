"""Painters for the views of a trace."""

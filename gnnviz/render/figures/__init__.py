"""The views that can be exported, one module a view."""

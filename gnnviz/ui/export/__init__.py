"""Exporting pictures and animations."""

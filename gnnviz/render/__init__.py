"""Paints scenes, on screen and into files."""

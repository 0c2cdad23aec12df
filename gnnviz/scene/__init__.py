"""What to draw, as plain data: no Qt."""

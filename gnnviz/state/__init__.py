"""What the window knows, as objects with signals and no widgets."""

"""Step mode: walk through message passing."""

"""The gallery of a collection of graphs."""

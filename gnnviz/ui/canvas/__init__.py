"""The interactive view of a graph scene."""

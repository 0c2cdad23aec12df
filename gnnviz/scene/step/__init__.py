"""Pictures and accounts of a trace."""

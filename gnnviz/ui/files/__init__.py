"""Opening, importing and saving."""

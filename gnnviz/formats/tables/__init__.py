"""Edge lists, matrices and node tables, from text, workbooks and Parquet."""

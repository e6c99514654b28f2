"""Records with named fields: CSV, TSV, JSON, Parquet and Python objects."""

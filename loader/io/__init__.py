"""Finding, opening and streaming input files."""

"""Execution engines for the parallel steps of loading and clustering: local processes or Spark."""

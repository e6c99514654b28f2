"""The Python API: one function per workflow."""

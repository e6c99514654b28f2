"""Typed reads and writes, one module for each kind of stored node."""

"""Modules that the benchmark scripts import."""

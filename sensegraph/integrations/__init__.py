"""Adapters that other libraries load."""

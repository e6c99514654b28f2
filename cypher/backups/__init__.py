"""Backup and restore: of the managed server's whole database, and of one graph on any server."""

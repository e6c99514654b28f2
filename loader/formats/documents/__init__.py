"""Readers of DOCX and PDF documents."""

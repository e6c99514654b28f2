"""Corrections of induced senses: a log of edits, and the senses that follow from it."""

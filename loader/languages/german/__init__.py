"""German: HanTa's models for tags and lemmas, with lemmas in the current orthography."""

"""The masked language model that every method shares, run by CTranslate2."""

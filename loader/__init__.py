"""Files to contexts, tokens and counts; test sets, keys and dictionaries."""

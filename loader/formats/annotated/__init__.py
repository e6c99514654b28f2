"""Text with linguistic annotation: CoNLL-U and sense-annotated instances."""

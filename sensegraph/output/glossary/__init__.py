"""A glossary of selected words as DMLex, a workbook or a printable page."""

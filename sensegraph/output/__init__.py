"""Writers of tables, tagged text, graphs and figures."""

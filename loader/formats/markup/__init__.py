"""Text inside markup: HTML, TEI and subtitles, and the markup formats that are rejected."""

"""Reports as text, JSON, Markdown and HTML."""

"""Statistics on results, and reports of them as text, JSON, Markdown and HTML."""

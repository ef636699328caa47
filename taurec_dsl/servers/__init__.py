"""The language server and the MCP server."""

"""Makes any MCP server a connector."""

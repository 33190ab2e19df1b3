"""Serve an employee's memory and skills over MCP."""

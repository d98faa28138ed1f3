"""Makes Adapters, Trusts and Profiles of skills, Markdown files and MCP tools."""

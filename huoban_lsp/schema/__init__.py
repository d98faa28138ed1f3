"""The JSON Schemas: what is allowed at a place, and violations of that as findings."""

"""Documents, the names that they define and use, the index and the resolver. Knows no disk."""

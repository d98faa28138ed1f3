"""The proof of an edit, and each edit: lock, rename, move, migrate, a new Run."""

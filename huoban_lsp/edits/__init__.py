"""The proof of an edit, and each edit: fix-all, lock, rename, move, migrate, a new Run."""

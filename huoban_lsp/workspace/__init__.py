"""The disk: finding projects and their files, and keeping them current."""

"""Pictures of a Flow, or of a Run over its Flow."""

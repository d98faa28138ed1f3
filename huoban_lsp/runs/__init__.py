"""What a Run could do and whether it is ready: Preflight, locking and pictures."""

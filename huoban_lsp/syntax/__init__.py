"""Text to positioned nodes, with recovery from errors. Knows nothing of Huoban."""

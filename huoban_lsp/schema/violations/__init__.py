"""Turns the places where a document breaks its schema into one finding for each mistake."""

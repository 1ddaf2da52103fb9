"""Applying a fitted model: reading new images, tagging, naming and search."""

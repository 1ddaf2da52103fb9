"""A model's contents in forms for other tools."""

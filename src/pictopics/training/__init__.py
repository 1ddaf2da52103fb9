"""The stages of a fit, from cached features to a model's state."""

"""Segmenters and pretrained models: from a picture to a vector for each of its segments."""

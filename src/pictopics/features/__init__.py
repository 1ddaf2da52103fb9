"""The cache of features, and the workers that fill it."""

"""Finding the images on which a classifier goes wrong."""

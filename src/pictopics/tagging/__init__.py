"""Tags for new images, search by word, and labels for regions."""

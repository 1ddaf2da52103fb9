"""Where images and their descriptions come from, and the one image decoder."""

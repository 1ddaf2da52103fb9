"""Pictures for people to look at: thumbnails, outlines and lit segments."""

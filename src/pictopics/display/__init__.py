"""Pictures for people to look at: thumbnails, outlines and highlighted segments."""

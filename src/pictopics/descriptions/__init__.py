"""What users know of their images: tables, tags, captions and keywords."""

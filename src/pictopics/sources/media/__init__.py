"""Files that hold many pictures: videos, PDFs and multi-page TIFFs."""

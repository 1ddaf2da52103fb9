"""Measures of how good topics and tags are."""

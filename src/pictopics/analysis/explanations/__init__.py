"""Putting the findings of an audit into words, for the terminal, the page and the files."""

"""The report: data for the page, its template, and its scripts."""

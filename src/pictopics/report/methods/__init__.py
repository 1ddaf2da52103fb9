"""The methods of a fit, for a paper: a paragraph, its references and a command."""

"""Writing files safely, and naming them by their content."""

"""Ways to spread independent pieces of work over workers."""

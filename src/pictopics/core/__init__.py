"""A fitted model as data: its settings, its state, its edits, and the view of them."""

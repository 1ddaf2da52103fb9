"""Questions about fitted topics: names, edits, shares by group and time, and audits."""

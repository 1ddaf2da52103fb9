"""Questions about fitted topics: quality, shares by group and time, and audits."""

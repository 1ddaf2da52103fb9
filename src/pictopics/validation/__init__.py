"""Checking a topic against a person's codes: blind samples, agreement and corrected shares."""

"""The package's version. Saved models have their own, in `store.layout`."""

__version__ = "0.1.0"

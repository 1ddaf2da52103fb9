"""The model folder. docs/model-folder.md describes it."""

"""The run folder: writing it so that it survives anything, and reading it back."""

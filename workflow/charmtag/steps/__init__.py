"""One module per workflow rule: load, call, save."""

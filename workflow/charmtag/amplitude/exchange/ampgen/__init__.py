"""Reading AmpGen's option files."""

"""The charmtag command."""

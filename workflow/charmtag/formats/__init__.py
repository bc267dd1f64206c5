"""The files that charmtag reads and writes."""

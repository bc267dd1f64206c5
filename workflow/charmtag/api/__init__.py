"""The public Python interface; docs/python.md describes it. Import its names from `charmtag`."""

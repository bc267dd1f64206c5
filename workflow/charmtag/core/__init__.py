"""Errors, arrays, seeds, threads and files: tools that know no physics."""

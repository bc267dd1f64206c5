"""Checks of a configuration that span several of its keys. They run before any job starts."""

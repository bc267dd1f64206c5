"""The package's version. Steps record it, also where they run from a bare checkout."""

VERSION = "0.1.0"

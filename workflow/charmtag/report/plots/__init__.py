"""The figures of the report, one module for each part of an analysis."""

"""Minimisers and limits, which know no physics."""

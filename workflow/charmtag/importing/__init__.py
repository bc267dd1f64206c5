"""A user's ntuples, turned into candidate tables."""

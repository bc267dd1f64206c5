"""Results as types: quantities and their kinds, their blinding, and the records that store them."""

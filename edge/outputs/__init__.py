"""Everything that the daemon tells the outside, behind one contract."""

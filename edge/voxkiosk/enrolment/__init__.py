"""Enrolling a new card from one file, on its boot partition or on a stick."""

"""Derive and check probability formulas."""

"""Sums over the integers, by the ratio of their terms."""

"""Limits on size, time and memory, and the worker process that enforces them."""

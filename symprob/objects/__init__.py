"""Models built in Python, from SymPy symbols and operators."""

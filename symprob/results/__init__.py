"""The plain data that every other package shares. Importing it does not import SymPy."""

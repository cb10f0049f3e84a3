"""The symbolic route. What it returns is a candidate until the numeric route agrees."""

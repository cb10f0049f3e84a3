"""The numeric route: it evaluates the question itself, and never derives a formula."""

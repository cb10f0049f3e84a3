"""What a derivation or a check does in the worker, and the calls that ask for it."""

"""Laws, models, the quantities that can be asked of them, and statements about those."""

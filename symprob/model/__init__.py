"""Laws, models, the quantities that can be asked of them, and statements about those."""

# `all_quantities` finds the kinds of quantity as subclasses, so their modules must be loaded.
from symprob.model import information as information

"""Mathematics with no probability in it. Symbols carry no assumptions: a Domain does."""

"""From text, through one syntax tree with positions, to statements about a model."""

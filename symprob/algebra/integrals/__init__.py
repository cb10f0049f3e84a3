"""Definite integrals by kernel. `driver` lists the rules in the order that they are tried."""

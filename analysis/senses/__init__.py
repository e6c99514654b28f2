"""Computations on senses that do not depend on the induction method."""

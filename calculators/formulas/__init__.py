"""Equations, grouped by clinical subject."""

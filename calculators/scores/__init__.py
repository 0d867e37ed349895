"""Point scores, grouped by clinical subject."""

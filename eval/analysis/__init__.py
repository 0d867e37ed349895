"""Views of stored runs: comparisons, single cases and exports."""

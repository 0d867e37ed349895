"""Running arms over cases, and the folder that keeps the results."""

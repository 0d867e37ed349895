"""One adapter for each benchmark."""

"""Hugging Face models in this process. Importing any module here needs the `local` extra."""

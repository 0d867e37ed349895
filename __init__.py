"""Evaluate language models and tool-using agents on clinical benchmarks."""

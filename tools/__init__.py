"""What an agent can use besides a model. Tools know nothing of benchmarks or gold answers."""

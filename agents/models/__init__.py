"""Model access: OpenAI-compatible servers, and Hugging Face models in this process."""

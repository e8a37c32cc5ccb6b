"""A Hugging Face config.json as a model's shape."""

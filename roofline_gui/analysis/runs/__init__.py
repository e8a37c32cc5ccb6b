"""A document's runs side by side: what improved, what got worse, and each kernel's way through them."""

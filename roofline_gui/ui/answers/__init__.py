"""What the window concludes from a document: the verdict and what would help."""

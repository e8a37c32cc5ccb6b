"""Earlier runs: keeping them, pairing their kernels with the table's, and what has changed since."""

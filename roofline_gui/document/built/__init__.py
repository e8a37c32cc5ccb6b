"""What the records of built workloads mean for a document: where their cells are, and changing them as wholes."""

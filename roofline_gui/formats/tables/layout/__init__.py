"""Where in a grid the table is: its header, and the rows that are kernels."""

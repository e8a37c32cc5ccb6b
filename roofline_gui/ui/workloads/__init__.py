"""The dialog that builds a workload."""

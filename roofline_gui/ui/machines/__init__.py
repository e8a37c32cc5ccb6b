"""Choosing, editing and measuring machines in the window."""

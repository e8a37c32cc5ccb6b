"""The report on paper: its pages, its dialog, and printing."""

"""Fitting the presets' figures for the expected time, and judging them against published measurements."""

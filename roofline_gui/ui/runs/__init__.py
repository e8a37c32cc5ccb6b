"""Earlier runs in the window: their menu, their sheet and their chart."""

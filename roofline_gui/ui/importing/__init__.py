"""Opening and importing files in the window, with the questions that a file may raise."""

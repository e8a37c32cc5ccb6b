"""Find Best: its form and answers on the Compare sheet, and the trade-off chart."""

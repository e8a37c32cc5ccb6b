"""What a report says, as plain data, made from the cards, advice, comparison, search and runs of the window."""

"""What each column is: from its header, from the other columns, or else from the user."""

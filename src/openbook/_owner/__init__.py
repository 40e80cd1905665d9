"""What only a book's owner may do: change it, and look at it whole."""

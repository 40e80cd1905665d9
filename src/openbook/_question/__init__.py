"""What an asker means, read once for both search and answering."""

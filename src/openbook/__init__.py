"""openbook answers questions from your own documents."""

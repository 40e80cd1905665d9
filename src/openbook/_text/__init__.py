"""Text as such: sentences, search terms, language and dates."""

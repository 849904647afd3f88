"""The nouns of the trade and the rules of an entry's life. No I/O."""

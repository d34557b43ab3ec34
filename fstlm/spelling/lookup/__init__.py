"""From a typed word to the words that it could be, each with its cost through the channel."""

"""The HTTP routes. Each reads its arguments, makes one call in a lane, and sends the result."""

"""Training: a method says what to optimise, and one loop runs every method."""

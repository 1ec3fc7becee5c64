"""The compute half: models, training and bounds. It needs JAX, and may import the live half."""

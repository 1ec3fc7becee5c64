"""The live half: all that runs an experiment. It needs NumPy alone and never imports JAX."""

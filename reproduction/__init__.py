"""Reproduce Foster, Ivanova, Malik and Rainforth (2021), through lindley's public names."""

"""Reproduce Foster, Ivanova, Malik and Rainforth (2021)."""

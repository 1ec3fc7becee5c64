"""Policies in the browser. Like the rest of the live half, it needs NumPy alone.

`runtime/` is the live half in JavaScript, and `page/` is the questionnaire that runs on it.
"""

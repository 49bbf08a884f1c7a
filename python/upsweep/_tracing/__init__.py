"""Turns the `fn` of `associative_scan` into a graph of elementwise operations."""

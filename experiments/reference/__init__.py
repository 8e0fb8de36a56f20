"""Spaces and their matrices in plain NumPy, sharing no code with otis.

The benchmark feeds them to the peer, and the end-to-end tests check results against them.
"""

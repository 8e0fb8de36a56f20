"""Benchmarks of otis against POT. `make bench DATA=... BENCH=--help` lists the options."""

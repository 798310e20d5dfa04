"""Threads, Numba, the isolated process, Stop and memory limits."""

"""Threads, Numba, the child process, Stop and memory limits."""

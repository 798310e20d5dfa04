"""The lowerings of algorithms for graphs that no one worker can hold."""

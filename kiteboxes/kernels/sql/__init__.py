"""The parts of SQL's functions that a plain Polars expression would get wrong."""

"""Plain functions over columns. They know nothing of entities, schedulers or widgets."""

"""Writing a table into each kind of database, all or nothing, in the types of its columns."""

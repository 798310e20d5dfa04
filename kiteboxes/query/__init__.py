"""Query languages, planned onto the primitives of `kiteboxes.operations`."""

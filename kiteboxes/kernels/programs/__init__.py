"""Gather-apply-scatter programs, and the shards and masters that they run on."""

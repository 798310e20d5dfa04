"""The boxes that run as vertex programs over sharded edges."""

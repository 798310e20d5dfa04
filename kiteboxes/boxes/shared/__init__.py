"""What boxes of several categories share. It declares no box."""

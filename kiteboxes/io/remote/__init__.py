"""Files at URLs: what their stores say about them, and local copies where that is too little."""

"""The operations that read files, databases and objects in memory."""

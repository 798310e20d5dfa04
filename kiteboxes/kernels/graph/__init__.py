"""What graph algorithms share: their input, the CSR, searches, and the bridge to NetworKit."""

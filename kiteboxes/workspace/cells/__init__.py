"""Running a notebook cell again without losing the work that was done on the canvas.

Each call in a cell is stored beside the boxes as a claim. What differs between a claim and its box
is therefore canvas work. `calls` receives each call, `rerun` matches it to a claim of the cell's
last run, `recording` updates the claims, and `applying` changes only what the code has changed.
`takeover` handles calls that have moved to another cell.
"""

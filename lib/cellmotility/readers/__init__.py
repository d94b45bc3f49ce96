"""From the file of a tracking program to `Tracks`, with a module for each format."""

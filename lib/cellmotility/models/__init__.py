"""Models of cell motion: electrotaxis, run and tumble, superstatistics."""

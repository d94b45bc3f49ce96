"""Running the notebooks: profiles, the result cache, provenance and the command line."""

"""Running the notebooks of the papers: profiles, the cache and provenance."""

"""Code that several plugins need. Import each module by itself: some are slow to load."""

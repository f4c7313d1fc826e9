"""Settings, trials, run folders and jobs over many games."""

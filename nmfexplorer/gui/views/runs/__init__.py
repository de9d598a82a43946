"""The Runs view: the history of settings, comparisons, rank advice and convergence."""

"""Internal. Splits, sweeps, the papers' tables and rank advice."""

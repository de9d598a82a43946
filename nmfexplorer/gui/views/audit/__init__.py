"""The Audit view: what goes with each group of photos, and what looks wrong."""

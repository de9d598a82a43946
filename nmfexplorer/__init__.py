"""See what recurs in a folder of photos, and tag them in your own words."""

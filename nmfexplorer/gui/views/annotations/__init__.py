"""Internal. Predicted beside true keywords."""

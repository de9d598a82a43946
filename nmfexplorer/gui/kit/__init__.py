"""Internal. Parts that the views share."""

"""Parts that the views share."""

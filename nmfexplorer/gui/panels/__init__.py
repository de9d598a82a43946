"""What surrounds the views: parameters, inspector and status."""

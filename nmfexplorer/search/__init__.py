"""Finding photos by their keywords, folder, date or look, and laying them out on a map."""

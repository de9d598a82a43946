"""Finding photos by their keywords, folder, date, look or a description, and mapping them."""

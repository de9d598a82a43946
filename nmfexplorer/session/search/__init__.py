"""Finding photos by keyword, description or example."""

"""Why a photo got a keyword: the parts of its score, and the region that mattered."""

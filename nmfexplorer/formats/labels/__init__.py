"""One reader for each format of keywords or outlines; `registry` lists them."""

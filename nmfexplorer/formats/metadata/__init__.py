"""Reading and writing the keywords and dates in XMP, IPTC and EXIF."""

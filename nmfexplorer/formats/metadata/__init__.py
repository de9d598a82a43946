"""Keywords and dates in XMP, IPTC and EXIF."""

"""The Annotations view: predicted beside true keywords, on one split."""

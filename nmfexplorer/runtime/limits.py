"""Sizes past which input is refused, before anything is allocated for it."""

MAX_PHOTOS = 200_000
MAX_PIXELS = 250_000_000
MAX_LABEL_BYTES = 1_000_000_000
MAX_NESTING = 100
MAX_TERMS = 50_000
MAX_WORDS = 20_000

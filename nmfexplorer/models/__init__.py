"""Pretrained networks: pinned weights, downloading and inference. Pixels or text to vectors."""

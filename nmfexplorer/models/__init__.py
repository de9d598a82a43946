"""Pretrained networks: pinned weights, downloading and inference. Pixels in, vectors out."""

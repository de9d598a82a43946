"""Pretrained networks: pinned weights, downloading and inference."""

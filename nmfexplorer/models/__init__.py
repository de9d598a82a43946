"""Pretrained networks: pinned weights, downloading and inference. Pixels or text to vectors."""

import os

# onnxruntime reports to Microsoft, under a lasting identifier, unless this is set before it loads.
# Our networks and every plug-in import this package first, in whichever process they run.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

"""Print the seconds that `transformers` and Pillow take for each of these photos, on all cores.

Each core takes a photo at a time, as ours do. Both networks see as many patches as ours, and
nothing else is done: no regions, thumbnails, hashing or cache.
"""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import torch
from PIL import Image
from transformers import AutoModel, BitImageProcessorPil, SiglipImageProcessorPil

DINOV2 = "facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056"
SIGLIP2 = "google/siglip2-base-patch16-224", "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"


def main(files):
    torch.set_num_threads(1)
    dinov2, siglip2 = (
        AutoModel.from_pretrained(n, revision=r).eval() for n, r in (DINOV2, SIGLIP2)
    )
    for_dinov2 = BitImageProcessorPil(size={"height": 294, "width": 392}, do_center_crop=False)
    for_siglip2 = SiglipImageProcessorPil(resample=Image.Resampling.BILINEAR)

    @torch.inference_mode()
    def read(file):
        picture = Image.open(file).convert("RGB")
        dinov2(**for_dinov2(picture, return_tensors="pt"))
        siglip2.vision_model(**for_siglip2(picture, return_tensors="pt"))

    read(files[0])
    began = time.perf_counter()
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        list(threads.map(read, files))
    print((time.perf_counter() - began) / len(files))


if __name__ == "__main__":
    main(sys.argv[1:])

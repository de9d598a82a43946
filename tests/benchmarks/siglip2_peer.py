"""The reference side of `siglip2.py`. It runs in an environment with torch and transformers."""

import sys
import time

import numpy as np
import torch
from PIL import Image
from transformers import AutoModel, AutoTokenizer, SiglipImageProcessorPil

NAME = "google/siglip2-base-patch16-224"


def main(revision, inputs, outputs):
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    model = AutoModel.from_pretrained(NAME, revision=revision).eval()
    tokenizer = AutoTokenizer.from_pretrained(NAME, revision=revision)
    processor = SiglipImageProcessorPil.from_pretrained(NAME, revision=revision)
    given = dict(np.load(inputs))
    texts = [text.lower() for text in given.pop("texts").tolist()]
    padded = tokenizer(texts, padding="max_length", max_length=64, truncation=True)
    ids = torch.tensor(padded["input_ids"])
    began = time.process_time()
    seen = [
        model.vision_model(**processor(Image.fromarray(pixels), return_tensors="pt"))
        for pixels in given.values()
    ]
    between = time.process_time()
    read = model.text_model(ids)
    np.savez(
        outputs,
        seconds=[(between - began) / len(seen), (time.process_time() - between) / len(texts)],
        tokens=torch.cat([each.last_hidden_state for each in seen]),
        images=torch.cat([each.pooler_output for each in seen]),
        regions=torch.cat([model.vision_model.head(s.last_hidden_state[:, :42]) for s in seen]),
        texts=read.pooler_output,
        ids=ids,
        calibration=[model.logit_scale.exp().item(), model.logit_bias.item()],
    )


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Pretrained models that are asked what words mean: a sentence encoder, and a masked-word model."""

from functools import cached_property

import numpy as np
import torch

from fewtag.tagger.encoder.network import Network
from fewtag.tagger.encoder.source import locate
from fewtag.tagger.encoder.vectors import Encoder

BLANK = "\0"
_LIKELIEST = 1000


class SentenceEncoder(Encoder):
    """This reads a model that was trained so that the mean of its top layer stands for a text's meaning."""

    def __init__(self, name: str, revision: str | None = None) -> None:
        super().__init__(name, revision)
        self.cache.cap = 0  # The vectors of a document's phrases would outlast its removal from a project.

    @cached_property
    def network(self) -> Network:
        return Network(self.source, top_layer=True)


def fillers(name: str, prompts: list[str]) -> list[dict[str, float]]:
    """Return the likeliest whole words for the last `BLANK` of each prompt, with their probabilities."""
    source = locate(name)
    from fewtag.tagger.encoder.pretrained import transformers  # It is silenced there, and slow to import.

    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(source.folder, trust_remote_code=False)
        model = transformers.AutoModelForMaskedLM.from_pretrained(source.folder, trust_remote_code=False).eval()
    except Exception as error:  # Each file format and model family fails in its own way.
        raise source.unusable(error) from error
    tokenizer.truncation_side = "left"
    found = []
    for prompt in prompts:
        text = prompt.encode(errors="replace").decode().replace(BLANK, tokenizer.mask_token)
        inputs = tokenizer(text, truncation=True, return_tensors="pt")
        place = np.flatnonzero(inputs["input_ids"][0].numpy() == tokenizer.mask_token_id)[-1]
        with torch.inference_mode():
            best = model(**inputs).logits[0, place].softmax(-1).topk(_LIKELIEST)
        pieces = zip(tokenizer.batch_decode(best.indices[:, None]), best.values.tolist(), strict=True)
        found.append({piece[1:]: probability for piece, probability in pieces if piece.startswith(" ")})
    return found

"""Pretrained models that are asked what words mean: a sentence encoder, and a masked-word model."""

from functools import cached_property

import numpy as np
import torch

from fewtag.tagger.encoder import hardware
from fewtag.tagger.encoder.inputs import unit
from fewtag.tagger.encoder.network import Network
from fewtag.tagger.encoder.source import locate
from fewtag.tagger.encoder.vectors import Encoder
from fewtag.text.records import Record
from fewtag.text.tokenize import tokenize

BLANK = "\0"
_LONGEST_PROMPT, _PROMPTS_AT_ONCE = 96, 25


class SentenceEncoder(Encoder):
    """This reads a model that was trained so that the mean of its top layer stands for a text's meaning."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.cache.cap = 0  # The vectors of a document's phrases would outlast its removal from a project.

    @cached_property
    def network(self) -> Network:
        return Network(self.source, top_layer=True)

    def embed(self, texts: list[str]) -> np.ndarray:
        """Return a unit vector for each text, or zeros for one with no words."""
        corpus, totals = tokenize([Record(text) for text in texts]), np.zeros((len(texts), self.width), np.float32)
        np.add.at(totals, corpus.record_of(np.arange(len(corpus))), self.encode(corpus).astype(np.float32))
        return unit(totals)


def fillers(name: str, prompts: list[str]) -> tuple[list[str], np.ndarray]:
    """Return a RoBERTa model's whole words, and their probabilities (prompts, words) for each prompt's last `BLANK`."""
    source = locate(name)
    from fewtag.tagger.encoder.pretrained import transformers  # It is silenced there, and slow to import.

    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(source.folder, truncation_side="left")
        model = transformers.RobertaForMaskedLM.from_pretrained(source.folder, dtype=hardware.precision("cpu"))
    except Exception as error:  # Each file format fails in its own way.
        raise source.unusable(error) from error
    words = {number: piece[1:] for piece, number in sorted(tokenizer.get_vocab().items()) if piece.startswith("Ġ")}
    texts = [prompt.encode(errors="replace").decode().replace(BLANK, tokenizer.mask_token) for prompt in prompts]
    found = np.empty((len(texts), len(words)), np.float32)
    by_length = np.argsort([len(text) for text in texts], kind="stable")
    for batch in np.split(by_length, range(_PROMPTS_AT_ONCE, len(texts), _PROMPTS_AT_ONCE)):
        own = [texts[index] for index in batch]
        inputs = tokenizer(own, padding=True, truncation=True, max_length=_LONGEST_PROMPT, return_tensors="pt")
        places = (inputs["input_ids"] == tokenizer.mask_token_id).cumsum(1).argmax(1)
        with torch.inference_mode():
            logits = model.lm_head(model.roberta(**inputs).last_hidden_state[range(len(batch)), places])
        found[batch] = logits.float().softmax(-1).numpy()[:, list(words)]
    return list(words.values()), found

"""Any other family of encoder, as transformers runs it."""

from __future__ import annotations

from itertools import groupby
from pathlib import Path

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer

from fewtag.tagger.encoder import hardware
from fewtag.tagger.encoder.layers import averaged_layers

_BATCH_PIECES = 1024
_GPU_BATCH_PIECES = 32_768
_WIDTH_STEP = 4

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


class Pretrained:
    @staticmethod
    def tokenizer(folder: Path) -> tuple[Tokenizer, int]:
        """Return the tokenizer, and the most pieces that it allows a text."""
        wrapper = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        # Without its files, transformers makes a tokenizer that reads every word as unknown.
        if wrapper.backend_tokenizer.get_vocab_size(with_added_tokens=False) <= len(wrapper.all_special_ids) + 1:
            raise ValueError("it has no tokenizer files")
        return wrapper.backend_tokenizer, wrapper.model_max_length

    def __init__(self, folder: Path, device: str, dtype: torch.dtype | None, top_layer: bool) -> None:
        dtype = dtype or hardware.precision(device)
        model, report = transformers.AutoModel.from_pretrained(
            folder,
            dtype=dtype,
            # The fused attention kernel is the quickest everywhere but in bfloat16 on a CPU.
            attn_implementation="eager" if (device, dtype) == ("cpu", torch.bfloat16) else None,
            trust_remote_code=False,
            output_loading_info=True,
        )
        # transformers fills a gap with random numbers. That is harmless only in parts that give no word vectors.
        missing = sorted(name for name in report["missing_keys"] if not name.startswith(("pooler.", "decoder.")))
        if missing:
            raise ValueError(f"its weights lack {len(missing)} of the model's tensors, such as {missing[0]}")
        self.input_vectors = model.get_input_embeddings().weight.detach()
        self._model = model.get_encoder() if model.config.is_encoder_decoder else model
        config = self._model.config
        self.width, self.positions = config.hidden_size, getattr(config, "max_position_embeddings", None)
        self._averaged = averaged_layers(config.num_hidden_layers, top_layer)
        for module in list(self._model.modules()):
            if isinstance(module, torch.nn.ModuleList) and len(module) == config.num_hidden_layers:
                del module[self._averaged[-1] :]
        self._model.to(device).eval()

    def read(self, texts: list[np.ndarray]) -> np.ndarray:
        """Texts of one padded width go together. Rounding depends on that width, and so on the text alone."""
        pieces, parts = _BATCH_PIECES if self._model.device.type == "cpu" else _GPU_BATCH_PIECES, []
        for width, alike in groupby(texts, lambda text: -(-len(text) // _WIDTH_STEP) * _WIDTH_STEP):
            group, size = list(alike), max(1, pieces // width)
            parts += [self._read(group[first : first + size], width) for first in range(0, len(group), size)]
        return np.concatenate(parts)

    @torch.inference_mode()
    def _read(self, texts: list[np.ndarray], width: int) -> np.ndarray:
        mask = np.arange(width) < np.array([len(text) for text in texts])[:, None]
        inputs = np.full(mask.shape, getattr(self._model.config, "pad_token_id", None) or 0, np.int64)
        inputs[mask] = np.concatenate(texts)
        states = self._model(
            input_ids=torch.from_numpy(inputs).to(self._model.device),
            attention_mask=torch.from_numpy(mask).to(self._model.device, torch.int64),
            output_hidden_states=True,
        ).hidden_states
        return torch.stack([states[layer] for layer in self._averaged]).mean(0, dtype=torch.float32).cpu().numpy()[mask]

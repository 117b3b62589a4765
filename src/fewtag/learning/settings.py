"""The choices that a user can make about training."""

from dataclasses import dataclass
from pathlib import Path

from fewtag.errors import FewtagError

NO_ENCODER = "none"
PAPER_METHODS = ("upu", "bupu", "bnpu", "adapu")
METHODS = ("default", "maxent", *PAPER_METHODS)


@dataclass(frozen=True)
class Settings:
    encoder: str | None = None
    """A Hugging Face name or folder, "none" for sparse features alone, or None to follow the text's language."""
    method: str = "default"
    noisy: bool = False
    """The labels came from a program: some are missing and some are wrong."""
    fast: bool = False
    """Distil into a tagger that needs no encoder."""
    seed: int = 0
    sample_words: int = 250_000
    """The most unlabelled words that an encoder reads during training."""
    priors: dict[str, float] | None = None
    """For the paper's methods: the share of words under each label."""
    class_weight: float | None = None
    """For the paper's methods: gamma."""
    vectors: Path | None = None
    """For the paper's methods: a GloVe or word2vec text file, or a spaCy pipeline's package, folder or hf: name."""

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise FewtagError(f"Unknown method {self.method!r}. The methods are {', '.join(METHODS)}.")
        if self.seed < 0 or self.sample_words < 1:
            raise FewtagError("The seed cannot be negative, and the sample needs at least one word.")
        papers_own = self.priors is not None or self.class_weight is not None or self.vectors is not None
        if papers_own and self.method not in PAPER_METHODS:
            raise FewtagError(f"--priors, --class-weight and --vectors are for --method {'|'.join(PAPER_METHODS)}.")
        if self.method in PAPER_METHODS and (self.fast or self.noisy):
            raise FewtagError(f"--method {self.method} is the paper as written, and has no --fast or --noisy.")

import pytest

import fewtag
from fewtag import formats
from fewtag.api.example import EXAMPLE_FOLDER
from fewtag.lexicon import Lexicon, Term
from fewtag.tagger.features.sparse import train_sparse
from fewtag.text.bio import TagSet, judgements, labels_in
from fewtag.text.tokenize import tokenize


@pytest.fixture(scope="session")
def news():
    return list(formats.read(EXAMPLE_FOLDER / "news-labelled.jsonl"))


@pytest.fixture(scope="session")
def tagger(news):
    corpus, tagset = tokenize(news), TagSet(tuple(labels_in(news)))
    scorer, transitions = train_sparse(corpus, judgements(corpus, tagset), tagset)
    rules = Lexicon([Term("Tarnwick", "LOC", id="L1"), Term(r"ZX-\d+", "PART", regex=True)]).rules()
    return fewtag.Tagger(tagset, [scorer], transitions, rules, {"evidence": "labels"}, (0.9, 0.1))


@pytest.fixture(scope="session")
def saved(tagger, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "model"
    tagger.save(folder)
    return folder

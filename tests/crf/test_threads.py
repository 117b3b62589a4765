from contextlib import nullcontext

import numpy as np
import pytest
from threadpoolctl import ThreadpoolController

import fewtag
from fewtag import kernels, progress


@pytest.mark.parametrize("rows", [0, 1, 511, 2000])
def test_product(rows):
    random = np.random.default_rng(0)
    left, right = random.random((7, rows), np.float32).T, random.random((7, 5), np.float32)
    np.testing.assert_allclose(kernels.product(left, right), left @ right, rtol=1e-5)


def test_training_holds_blas_to_one_thread_and_gives_the_others_back():
    blas = ThreadpoolController().select(user_api="blas")

    def blas_threads():
        return {library["num_threads"] for library in blas.info()}

    def display(description, total):
        if description == "Training the CRF":
            seen.update(blas_threads())
        return nullcontext(lambda amount: None)

    seen = set()
    with blas.limit(limits=2), progress.shown_by(display):
        before = blas_threads()
        fewtag.train([{"text": "Mira left.", "spans": [{"start": 0, "end": 4, "label": "PER"}]}], encoder="none")
        assert (seen, blas_threads()) == ({1} if before else set(), before)

"""A recipe as a method of `suggest`."""

import os
import random

import numpy as np
import torch

import tracefit as library


def test_suggesting_with_a_recipe_leaves_the_callers_process_as_it_was(base, write_project, tmp_path):
    (recipe := tmp_path / "quick.toml").write_text("max_length = 16\n[[stages]]\nlearning_rate = 0.01\nepochs = 1")

    def state():
        generators = random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()
        return generators, dict(os.environ), torch.get_num_threads(), torch.is_grad_enabled()

    before = state()
    library.suggest(write_project(), method=str(recipe), encoder=base)
    assert state() == before

"""Subclasses of `transformers.Trainer` for pairs of texts. Commands and sweeps train through them too."""

"""Trainers for one stage. They train whatever of the model has `requires_grad`, as `transformers.Trainer` does."""

from tracetrain.trainers.base import LinkTrainer


class WeightedLossTrainer(LinkTrainer):
    """A `transformers.Trainer` whose loss gives links and non-links half the weight each.

    It takes Trainer's arguments, and datasets with the columns `source`, `target` and `label`, which it tokenises.
    `max_length` limits the tokens of a pair. By default it is what the model can read, up to 512.
    """

    _loss_and_sampler = ("weighted", "shuffled")


class BalancedBatchTrainer(LinkTrainer):
    """A `transformers.Trainer` whose every step has as many links as non-links.

    It takes the arguments of `WeightedLossTrainer`. An epoch has as many steps as one over all the pairs would have.
    """

    _loss_and_sampler = ("plain", "balanced")

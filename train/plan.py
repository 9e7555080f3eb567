"""What one training run will do, worked out and checked before torch is imported."""

import re
from dataclasses import dataclass

from tracedata.benchmarks import benchmarks
from tracedata.errors import UserError
from tracedata.pairs import Labels, Pairs, Texts, among
from tracedata.project import Project
from tracedata.splits import stratified_parts
from tracerank.model_files import ModelFiles
from train.recipe import Recipe
from train.tiny import find_encoder


@dataclass(frozen=True)
class RunPlan:
    project: Project
    recipe: Recipe
    files: ModelFiles
    seed: int
    fold: str | None
    training: Labels
    held_out: Labels | None

    def identity(self) -> dict[str, object]:
        """What makes two runs the same run. The hardware is not part of it, so a run can resume elsewhere."""
        return {
            "data": [self.project.texts.digest, self.training.digest, self.held_out and self.held_out.digest],
            "recipe": self.recipe.identity(),
            "model": self.files.version,
            "seed": self.seed,
            "fold": self.fold,
        }

    def public_facts(self) -> dict[str, str | None]:
        """The names that a model card may give: never a folder's."""
        is_benchmark = self.project.name in benchmarks()
        return {"base_model": self.files.hub_name, "benchmark": self.project.name if is_benchmark else None}

    def notes(self) -> list[str]:
        links = len(self.training.links)
        notes = [f"{self.project.name}: training on {len(self.training)} pairs, {links} of them links."]
        if presumed := (0 if self.project.complete else (~among(self.training.pairs, self.project.known.pairs)).sum()):
            notes.append(
                f"{presumed} non-links are presumed: unlisted pairs that look least like links. "
                "If every unlisted pair is a non-link, pass --complete."
            )
        if self.held_out and not self.project.complete:
            notes.append("The held-out fold counts every unlisted pair as a non-link.")
        return notes


def plan_run(project: Project, recipe: Recipe, seed: int, fold: str | None) -> RunPlan:
    if not len(project.known.links):
        cause = f" ({project.left_out[-1]})" if project.left_out else ""
        raise UserError(f"{project.name} has no links to learn from{cause}. List some in links.csv.")
    known = project.matrix() if project.complete else project.known
    held_out = None
    if fold:
        index, count = _parse_fold(fold)
        matrix = project.matrix()
        held_out = matrix[stratified_parts(matrix.is_link, count, seed) == index - 1]
        known = known[~among(known.pairs, held_out.pairs)]
    training = training_labels(project.texts, known, seed, project.complete, held_out.pairs if held_out else None)
    return RunPlan(project, recipe, check_fit(recipe, find_encoder(recipe.model)), seed, fold, training, held_out)


def training_labels(texts: Texts, known: Labels, seed: int, complete: bool, excluded: Pairs | None = None) -> Labels:
    if not complete:
        from tracerank.presumed import with_presumed_non_links  # scikit-learn takes a second to import

        known = with_presumed_non_links(texts, known, seed, excluded)
    if known.is_link.all() or not known.is_link.any():
        raise UserError("Training needs both links and non-links, and these pairs lack one kind. Add more.")
    return known


def check_fit(recipe: Recipe, files: ModelFiles) -> ModelFiles:
    """Refuse what the model's config alone rules out. Loading the model checks the rest."""
    if depth := files.config.get("num_hidden_layers"):
        for stage in recipe.stages:
            stage.layer_indices(depth)
    if 0 < files.config.get("max_position_embeddings", 0) < recipe.max_length:
        raise UserError(f"{files.name} cannot read {recipe.max_length} tokens. Lower max_length.")
    return files


def _parse_fold(fold: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", fold)
    if not match or not 1 <= int(match[1]) <= int(match[2]) or int(match[2]) < 2:
        raise UserError(f"--fold {fold} names no fold. Write I/K with K from 2 and I from 1 to K, such as 1/4.")
    return int(match[1]), int(match[2])

"""What one training run will do, worked out and checked before torch is imported."""

from collections.abc import Sequence
from dataclasses import dataclass

from tracedata.benchmarks.families import are_related
from tracedata.benchmarks.registry import benchmarks
from tracedata.pairs import Labels
from tracedata.project import Project
from tracedata.support.errors import UserError
from tracerank.encoders.model_files import ModelFiles
from tracerank.encoders.tiny import find_encoder
from tracerank.method import Task
from tracetrain.data.loading import presumptions, split_pairs
from tracetrain.data.stage_data import check_task
from tracetrain.recipe import Recipe


@dataclass(frozen=True)
class RunPlan:
    project: Project
    recipe: Recipe
    files: ModelFiles
    others: Sequence[Project]
    fold: str | None
    task: Task
    held_out: Labels | None

    def identity(self) -> dict[str, object]:
        """What makes two runs the same run. The hardware is not part of it, so a run can resume elsewhere."""
        return {
            "data": [self.task.digest, self.held_out and self.held_out.digest],
            "recipe": self.recipe.identity(),
            "model": self.recipe.kind.version(self.files),
            "seed": self.task.seed,
            "fold": self.fold,
        }

    def public_facts(self) -> dict[str, str | None]:
        """The names that a model card may give: never a folder's."""
        names = [project.name for project in (self.project, *self.others)]
        return {
            "base_model": self.files.hub_name,
            "benchmark": ", ".join(names) if set(names) <= set(benchmarks()) else None,
        }

    def notes(self) -> list[str]:
        training = self.task.labels
        notes = [f"{self.project.name}: training on {len(training)} pairs, {len(training.links)} of them links."]
        notes += [f"{other.name}: also training on its {len(other.known.links)} links." for other in self.others]
        if self.recipe.validation:
            notes.append(f"{self.recipe.validation:.0%} of those pairs are kept for validation.")
        notes += presumptions(self.project, training, self.held_out, "--complete")
        if incomplete := [other.name for other in self.others if not other.complete]:
            notes.append(f"Non-links are presumed in {', '.join(incomplete)}.")
        return notes


def plan_run(project: Project, recipe: Recipe, seed: int, fold: str | None, others: Sequence[Project] = ()) -> RunPlan:
    if fold and (related := [other.name for other in others if are_related(project, other)]):
        raise UserError(f"{related[0]} shares text with {project.name}, so no fold is held out. Leave it out.")
    training, held_out = split_pairs(project, fold, seed)
    task = Task(project.texts, training, tuple(map(Task.of, others)), seed)
    check_task(task, recipe)
    return RunPlan(project, recipe, check_fit(recipe, find_encoder(recipe.model)), others, fold, task, held_out)


def check_fit(recipe: Recipe, files: ModelFiles) -> ModelFiles:
    """Refuse what the model's config alone rules out. Loading the model checks the rest."""
    recipe.kind.check_model(files)
    if depth := files.config.get("num_hidden_layers"):
        for stage in recipe.stages:
            stage.layer_indices(depth)
    if 0 < files.config.get("max_position_embeddings", 0) < recipe.max_length:
        raise UserError(f"{files.name} cannot read {recipe.max_length} tokens. Lower max_length.")
    return files

"""A finished checkpoint as a method. It runs as it did in training, and so gives the very same scores."""

from dataclasses import dataclass

from tracedata.pairs import Labels
from tracedata.support.errors import UserError
from tracedata.support.startup import imports_without_gc
from tracerank.encoders.model_files import ModelFiles, find_model
from tracerank.method import Fitted, Method, Setup, Task
from tracetrain.checkpoint import stored_recipe, stored_rule
from tracetrain.recipe import Recipe


@dataclass(frozen=True)
class Checkpoint(Method):
    files: ModelFiles
    recipe: Recipe | None  # without one, it is a pair classifier

    @property
    def model_name(self) -> str:
        return self.files.name

    def identity(self) -> object:
        return ["checkpoint", self.files.version]

    def narrowed(self, task: Task) -> Task:
        return Task(task.texts, Labels.none())

    def check(self, task: Task) -> None:
        if self.recipe:
            self.recipe.kind.check_texts(self.recipe, task.texts)

    def fit(self, task: Task) -> Fitted:
        with imports_without_gc():
            from tracetrain.hardware import local_hardware
            from tracetrain.link_model import LinkModel, Runtime

            recipe = self.recipe or Recipe.model_construct(name="checkpoint", stages=())
            kind = LinkModel.class_for(recipe)

        model = kind.trained(self.files, recipe, Runtime(local_hardware()))
        model.show_progress = True
        return Fitted(model.scorer(task.texts), stored_rule(self.files.folder, self.recipe))


def checkpoint(setup: Setup) -> Checkpoint:
    if not setup.model:
        raise UserError("The method 'checkpoint' needs a model: the folder or hub name of a trained one.")
    files = find_model(setup.model)
    return Checkpoint(files, stored_recipe(files.folder))

"""What a recipe's `architecture` asks of the recipe, the model and the data. Torch is not needed to find out."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from tracedata.support.errors import UserError

if TYPE_CHECKING:
    from tracedata.pairs import Texts
    from tracerank.encoders.model_files import ModelFiles
    from tracerank.method import Task
    from tracetrain.recipe import Recipe


class Architecture(ABC):
    link_model: str  # its subclass of LinkModel, which is imported only to train or score
    library: str  # that loads its checkpoints
    reads_pairs: bool  # or each text alone
    fits_threshold: bool

    @abstractmethod
    def check_recipe(self, recipe: Recipe) -> None:
        """Raise ValueError for a setting that it cannot follow."""

    @abstractmethod
    def version(self, files: ModelFiles) -> str:
        """All that a fit reads of the model's files."""

    def check_model(self, files: ModelFiles) -> None:
        return

    def check_texts(self, recipe: Recipe, texts: Texts) -> None:
        return

    def training_pairs(self, projects: list[Task], seed: int) -> list[Task]:
        return projects


class Classifier(Architecture):
    link_model = "tracetrain.cross_encoder.model:PairClassifier"
    library = "transformers"
    reads_pairs = True
    fits_threshold = False

    def check_recipe(self, recipe: Recipe) -> None:
        if recipe.clusters:
            raise ValueError('clusters needs architecture = "clusters"')
        if recipe.cut != "f1":
            raise ValueError("cut is for a sentence encoder; a classifier takes the likelier class")
        if recipe.prefixes or any(stage.compares_links for stage in recipe.stages):
            raise ValueError('prefixes and the contrastive loss need architecture = "bi-encoder"')

    def version(self, files: ModelFiles) -> str:
        return files.version


class BiEncoder(Architecture):
    link_model = "tracetrain.sentence.model:SentenceEncoder"
    library = "sentence-transformers"
    reads_pairs = False
    fits_threshold = True

    def check_recipe(self, recipe: Recipe) -> None:
        if recipe.clusters:
            raise ValueError('clusters needs architecture = "clusters"')
        if not recipe.validation:
            raise ValueError("a sentence encoder needs a validation share to fit its threshold on")
        reads_pairs = recipe.ranking_head or recipe.truncation != "longer"
        for stage in recipe.stages:
            if reads_pairs or stage.tune == "lora" or stage.head != "kept" or stage.focal_gamma:
                raise ValueError("LoRA, head, ranking_head, focal_gamma and truncation are for a classifier")
            if stage.layers == "none" and not stage.embeddings:
                raise ValueError("a sentence encoder has no classifier, so each stage must train layers or embeddings")

    def check_model(self, files: ModelFiles) -> None:
        files.check_sentence_encoder()

    def version(self, files: ModelFiles) -> str:
        return files.encoder_version


class Clusters(BiEncoder):
    link_model = "tracetrain.sentence.model:ClusterEncoder"

    def check_recipe(self, recipe: Recipe) -> None:
        super().check_recipe(recipe.model_copy(update={"clusters": None}))

    def check_texts(self, recipe: Recipe, texts: Texts) -> None:
        if recipe.clusters and recipe.clusters > len(texts.targets):
            raise UserError(f"{len(texts.targets)} targets cannot fill {recipe.clusters} clusters. Ask for fewer.")

    def training_pairs(self, projects: list[Task], seed: int) -> list[Task]:
        from tracetrain.sentence.target_pairs import target_pairs

        projects = [target_pairs(project, seed) for project in projects]
        if not any(len(project.labels.links) for project in projects):
            raise UserError("clusters learns from targets that share a source, and no two do. Use bi-encoder.")
        return projects


ARCHITECTURES = {"classifier": Classifier(), "bi-encoder": BiEncoder(), "clusters": Clusters()}

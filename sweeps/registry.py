"""Methods by name. A method's module is imported only when it is asked for."""

from collections.abc import Callable
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from tracedata.support.errors import UserError
from tracedata.support.plugins import is_reference, load_object
from tracerank.method import Method, Setup

ENTRY_POINT_GROUP = "tracefit.methods"
_FINE_TUNING = "tracetrain.method:fine_tuning"
_WITHOUT_FINE_TUNING = {
    "ranker": "tracerank.ranker.method:ranker",
    "vsm": "tracerank.baselines.retrieval:vsm",
    "vsm-feedback": "tracerank.baselines.retrieval:vsm_with_feedback",
    "lsi": "tracerank.baselines.retrieval:lsi",
    "embedding": "tracerank.baselines.retrieval:embedding",
    "forest": "tracerank.baselines.forest:forest",
    "checkpoint": "tracetrain.runs.checkpoint_method:checkpoint",
}


def known_methods() -> dict[str, str]:
    from tracetrain.recipe import built_in_recipes

    plugins = {entry.name: entry.value for entry in entry_points(group=ENTRY_POINT_GROUP)}
    return plugins | _WITHOUT_FINE_TUNING | dict.fromkeys(built_in_recipes(), _FINE_TUNING)


def build_method(setup: Setup) -> Method:
    factory = load_object(setup.name) if is_reference(setup.name) else _factory(setup.name)
    if not isinstance(method := factory(setup), Method):
        raise UserError(f"{setup.name} gives no Method. Name a class or function that makes one from a Setup.")
    return method


@cache
def _factory(name: str) -> Callable[[Setup], Method]:
    known = _WITHOUT_FINE_TUNING if name in _WITHOUT_FINE_TUNING else known_methods()
    target = _FINE_TUNING if name.endswith(".toml") else known.get(name)
    if target is None:
        names = ", ".join(sorted(known))
        raise UserError(f"'{name}' is not a method. Give a recipe's TOML file, module:object, or one of {names}.")
    factory: Callable[[Setup], Method] = EntryPoint(name, target, ENTRY_POINT_GROUP).load()
    return factory

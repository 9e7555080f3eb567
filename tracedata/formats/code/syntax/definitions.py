"""The functions, types and other declarations of a syntax tree. What is nested in a function is part of it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from tree_sitter import Node

from tracedata.formats.code.syntax import c_family
from tracedata.formats.code.syntax.languages import C_FAMILY, GO, SCRIPTS, Language

type Kind = Literal["function", "type", "declaration", "file"]

# These belong to the definition inside them, if they hold only one.
_WRAPPERS = frozenset(
    """decorated_definition template_declaration export_statement lexical_declaration variable_declaration
    expression_statement type_declaration const_declaration var_declaration""".split()  # noqa: SIM905
)
_DATA = frozenset(("initializer_list", "array_initializer", "list", "dictionary", "token_tree", "composite_literal"))
_LAMBDAS = frozenset(("arrow_function", "function_expression", "generator_function"))
_SUITE, _CASE = (re.compile(rf"[xf]?(?:{names})(?:\.|$)") for names in ("describe|suite|context", "it|test|specify"))
_PLAYWRIGHT_SUITE = "test.describe"
_TYPE_ARGUMENTS = re.compile(r"<[^()]*>(?=::|$)|\[.*\]$")
_DEEPEST = 200  # definitions further down count as part of what surrounds them


class Definition(NamedTuple):
    kind: Kind
    names: tuple[str, ...]  # those of the types around it, then its own
    start: int  # in bytes, with its decorators
    end: int
    name_at: int = 0
    parameters: str = ""  # their types, which tell overloads apart
    condition: str = ""  # what else tells two of one name apart, such as a trait or an #ifdef
    framework: Literal["", "macro", "callback"] = ""  # if it is a test case by its very form
    body: int = 0


@dataclass(frozen=True)
class Finder:
    language: Language
    source: bytes
    parsed: bytes | bytearray  # the same, but for what was set aside in C and C++
    macro_heads: Mapping[int, tuple[int, int]]

    def definitions(self, root: Node) -> Iterator[Definition]:
        """In the order of the file."""
        lists = (self.language.functions, self.language.types, self.language.declarations)
        kinds: dict[str, Kind] = {}
        for kind, types in zip(("function", "type", "declaration"), lists, strict=True):
            kinds |= dict.fromkeys(types.split(), kind)  # type: ignore[arg-type]
        unsearched = _DATA | set(self.language.plain.split())
        waiting: list[tuple[Node, tuple[str, ...], str, int]] = [(root, (), "", 0)]
        while waiting:
            node, names, condition, depth = waiting.pop()
            if found := self._definition(node, kinds.get(node.type), names):
                body = node if node.type == "compound_statement" else node.child_by_field_name("body")
                found = found._replace(body=body.start_byte if body else 0)
                yield found._replace(condition=f"{condition} {found.condition}".strip())
                if found.kind == "function":
                    continue
                if node.type not in ("declaration", "type_definition", "field_declaration"):
                    names = found.names
            if depth < _DEEPEST and node.type not in unsearched and node.named_child_count:
                condition = self._condition(node) or condition
                waiting += [(child, names, condition, depth + 1) for child in reversed(node.named_children)]

    def _definition(self, node: Node, kind: Kind | None, names: tuple[str, ...]) -> Definition | None:
        if kind is None:
            return self._callback(node, names) if self.language in SCRIPTS else None
        if self.language in C_FAMILY:
            return self._of_c(node, kind, names)
        name = _first(node, "name", "key", "property", "left", "operator", "type")
        if node.type.endswith(("field_declaration", "constant_declaration")):
            name = _declared(node)
        if name is None:
            return None
        own, function = self._name(node, name), node
        if self.language in SCRIPTS and (inner := _lambda_in(_first(node, "value", "right"))):
            kind, function = "function", inner
        elif kind == "function" and not _has_code(node):
            kind = "declaration"
        if self.language is GO and (receiver := node.child_by_field_name("receiver")):
            names = (_TYPE_ARGUMENTS.sub("", self._parameters(receiver)).lstrip("*"),)
        start, end = _extent(node)
        parameters = self._parameters(function.child_by_field_name("parameters"))
        before_name = self._text(node)[: name.start_byte - node.start_byte] if self.language in SCRIPTS else ""
        accessor = "".join(re.findall(r"\b(?:get|set|static) ", before_name))
        return Definition(kind, (*names, *filter(None, [own])), start, end, name.start_byte, parameters, accessor)

    def _name(self, node: Node, name: Node) -> str:
        text = _TYPE_ARGUMENTS.sub("", self._text(name)) or self._text(name)
        if "operator" in node.type:
            return f"operator {text}"
        if node.type == "indexer_declaration":
            return "this"
        text = re.sub(r"^(?:module\.)?exports\b\.?|\.prototype\b", "", text) if self.language in SCRIPTS else text
        return "~" * (node.type == "destructor_declaration") + text.strip("'\"")

    def _callback(self, node: Node, names: tuple[str, ...]) -> Definition | None:
        """A function that is named by the call that takes it, as tests and routes are, or the default export."""
        if node.type == "export_statement" and _lambda_in(node.child_by_field_name("value")):
            return Definition("function", (*names, "default"), node.start_byte, node.end_byte, node.start_byte)
        if node.type != "call_expression" or not _lambda_in(node):
            return None
        callee, title = node.children[0], node.children[-1].named_children[0]
        if title.type in _LAMBDAS:
            return None
        called = self._text(callee.children[0] if callee.type == "call_expression" else callee)
        words, (start, end) = self._text(title).strip("'\"`"), _extent(node)
        is_suite = bool(_SUITE.match(called)) or called.startswith(_PLAYWRIGHT_SUITE)
        if is_suite or _CASE.match(called):
            kind: Kind = "type" if is_suite else "function"
            return Definition(kind, (*names, words), start, end, title.start_byte, framework="callback")
        if title.type == "string" and re.fullmatch(r"[\w.$]+", called):
            return Definition("function", (*names, f"{called}({words})"), start, end, title.start_byte)
        return None

    def _of_c(self, node: Node, kind: Kind, names: tuple[str, ...]) -> Definition | None:
        body = node if node.type == "compound_statement" else node.child_by_field_name("body")
        start, end = _extent(node)
        if body and (head := self.macro_heads.get(body.start_byte)):
            own, is_test = c_family.macro_name(self.source[slice(*head)].decode())
            names = () if is_test else names
            return Definition(kind, (*names, own), head[0], end, head[0], framework="macro" if is_test else "")
        name, signature = _declared(node), None
        for declarator in _declarators(node):
            signature = declarator if declarator.type.endswith("function_declarator") else signature
        if kind == "function" and body and not signature:
            found = c_family.head_before(self.parsed, body.start_byte)
            return found and Definition(kind, (*names, found[1]), found[0], end, found[0], found[2][1:-1])
        if name is None or (kind == "type" and not body):
            return None
        own = re.sub(r" ?(::|\(.+) ?", lambda found: "::" if found[1] == "::" else "", self._text(name))
        specialisation = "".join(_TYPE_ARGUMENTS.findall(own))
        own = own if "operator" in own else _TYPE_ARGUMENTS.sub("", own)
        if kind == "function" and not body:
            kind = "declaration"
        parameters = signature and signature.child_by_field_name("parameters")
        after = self.source[parameters.end_byte : signature.end_byte].decode() if signature and parameters else ""
        condition = specialisation + after
        return Definition(kind, (*names, own), start, end, name.start_byte, self._parameters(parameters), condition)

    def _parameters(self, parameters: Node | None) -> str:
        types = []
        for parameter in parameters.named_children if parameters else ():
            if self.language in C_FAMILY and (name := _declared(parameter)):
                before, after = (parameter.start_byte, name.start_byte), (name.end_byte, parameter.end_byte)
                text = b"".join(self.parsed[slice(*part)] for part in (before, after)).decode().partition("=")[0]
                types.append(re.sub(r" ?([^\w ]) ?", r"\1", " ".join(text.split())))
            elif not parameter.is_extra:
                types.append("".join(self._text(_first(parameter, "type") or parameter).split()).lstrip(":"))
        return ", ".join(types)

    def _condition(self, node: Node) -> str:
        if node.type == "impl_item" and (trait := node.child_by_field_name("trait")):
            return self._text(trait)
        if node.type.startswith(("preproc_if", "preproc_el")):
            test = _first(node, "condition", "name")
            return f"{node.children[0].type} {self._text(test) if test else ''}"
        return ""

    def _text(self, node: Node) -> str:
        return " ".join(self.source[node.start_byte : node.end_byte].decode().split())


def _first(node: Node, *fields: str) -> Node | None:
    return next(filter(None, map(node.child_by_field_name, fields)), None)


def _declarators(node: Node) -> Iterator[Node]:
    """Each inside the one before, as in `*(*handler)(int)`."""
    while inner := node.child_by_field_name("declarator") or next(
        (child for child in node.named_children if _passes_name_on(node, child)), None
    ):
        yield inner
        node = inner


def _passes_name_on(node: Node, child: Node) -> bool:
    if node.type in ("reference_declarator", "parenthesized_declarator", "attributed_declarator"):
        return child.type.endswith(("declarator", "identifier", "_name"))
    return child.type in ("variable_declaration", "variable_declarator")


def _declared(node: Node) -> Node | None:
    """The name in a declaration."""
    declarators = list(_declarators(node))
    if cast := next((one for one in declarators if one.type == "operator_cast"), None):
        return cast
    last = declarators[-1] if declarators else node
    if last.type.endswith(("identifier", "_name", "template_function")):
        return last
    return last.child_by_field_name("name")


def _lambda_in(value: Node | None) -> Node | None:
    """The function that a value is, or that it wraps as in `memo(() => …)`."""
    if value and value.type == "call_expression":
        return next((one for one in value.children[-1].named_children if one.type in _LAMBDAS), None)
    return value if value and value.type in _LAMBDAS else None


def _has_code(node: Node) -> bool:
    if accessors := node.child_by_field_name("accessors"):
        return any(one.child_by_field_name("body") for one in accessors.named_children)
    return node.type == "macro_definition" or bool(_first(node, "body", "value"))


def _extent(node: Node) -> tuple[int, int]:
    while (parent := node.parent) and parent.type in _WRAPPERS:
        if sum(child.type == node.type for child in parent.named_children[:8]) > 1:
            break
        node = parent
    start, before = node.start_byte, node.prev_named_sibling
    while before and (before.type in ("attribute_item", "decorator") or before.type.endswith("comment")):
        start = start if before.type.endswith("comment") else before.start_byte
        before = before.prev_named_sibling
    return start, node.end_byte

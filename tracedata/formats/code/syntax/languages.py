"""The languages that are parsed, in the terms of their tree-sitter grammars."""

from dataclasses import dataclass, replace


@dataclass(frozen=True, eq=False)
class Language:
    name: str
    grammar: str
    endings: str
    functions: str  # this and the next two are node types
    types: str  # those that give their name to the functions inside
    declarations: str  # what else a marker may stand above
    # Its captures are comment, docstring, string, decorator, block (marked by indentation alone),
    # optional (what formatters add and remove), and comma (a trailing one that has a meaning).
    query: str = ""
    separator: str = "."
    plain: str = ""  # common node types that cannot hold a definition, and so are not searched


C = Language(
    "C",
    "tree_sitter_c:language",
    endings=".c",
    functions="function_definition compound_statement",  # a block on its own follows a head that did not parse
    types="struct_specifier union_specifier enum_specifier",
    declarations="declaration field_declaration type_definition preproc_def preproc_function_def",
    separator="::",
)
CPP = replace(
    C,
    name="C++",
    grammar="tree_sitter_cpp:language",
    endings=".cpp .cc .cxx .c++ .h .hpp .hh .hxx .h++ .ipp .tpp .inl .ino",  # C's headers parse as C++ too
    types=f"{C.types} class_specifier namespace_definition",
    declarations=f"{C.declarations} alias_declaration",
)
PYTHON = Language(
    "Python",
    "tree_sitter_python:language",
    endings=".py .pyw",
    functions="function_definition",
    types="class_definition",
    declarations="assignment",
    plain="call tuple set string argument_list import_from_statement import_statement decorator comment",
    query="""(comment) @comment (string) @string (decorator) @decorator (block) @block
        (expression_statement . (string) @docstring .)
        (import_from_statement ["(" ")"] @optional) (with_clause ["(" ")"] @optional)
        (parenthesized_expression) @parentheses (tuple . (_) . "," @comma . ")")""",
)
JAVA = Language(
    "Java",
    "tree_sitter_java:language",
    endings=".java",
    functions="method_declaration constructor_declaration compact_constructor_declaration",
    types="class_declaration interface_declaration enum_declaration record_declaration annotation_type_declaration",
    declarations="field_declaration constant_declaration enum_constant",
    query="""[(line_comment) (block_comment)] @comment [(string_literal) (character_literal)] @string
        [(annotation) (marker_annotation)] @decorator""",
)
RUST = Language(
    "Rust",
    "tree_sitter_rust:language",
    endings=".rs",
    functions="function_item macro_definition",
    types="impl_item trait_item mod_item struct_item enum_item union_item",
    declarations="const_item static_item type_item function_signature_item",
    query="""[(line_comment) (block_comment)] @comment [(string_literal) (raw_string_literal) (char_literal)] @string
        (attribute_item) @decorator (match_arm "," @optional) (match_arm value: (block ["{" "}"] @optional))
        (closure_expression body: (block ["{" "}"] @optional))""",
    separator="::",
)
GO = Language(
    "Go",
    "tree_sitter_go:language",
    endings=".go",
    functions="function_declaration method_declaration",
    types="type_spec",
    declarations="const_spec var_spec",
    query="""(comment) @comment [(interpreted_string_literal) (raw_string_literal) (rune_literal)] @string
        (call_expression function: (selector_expression field: (_) @_method (#eq? @_method "Run"))
            arguments: (argument_list . (interpreted_string_literal) @decorator))""",
)
CSHARP = Language(
    "C#",
    "tree_sitter_c_sharp:language",
    endings=".cs",
    functions="""method_declaration constructor_declaration destructor_declaration operator_declaration
        conversion_operator_declaration property_declaration indexer_declaration local_function_statement""",
    types="class_declaration struct_declaration interface_declaration record_declaration enum_declaration",
    declarations="field_declaration event_field_declaration delegate_declaration",
    query="""(comment) @comment (attribute_list) @decorator [(string_literal) (verbatim_string_literal)
        (raw_string_literal) (interpolated_string_expression) (character_literal)] @string""",
)
JAVASCRIPT = Language(
    "JavaScript",
    "tree_sitter_javascript:language",
    endings=".js .jsx .mjs .cjs",
    functions="function_declaration generator_function_declaration method_definition",
    types="class_declaration class",
    declarations="variable_declarator field_definition pair assignment_expression",
    query="""(comment) @comment [(string) (template_string) (regex)] @string (decorator) @decorator ";" @semicolon
        (arrow_function parameters: (formal_parameters ["(" ")"] @optional)) (parenthesized_expression) @parentheses""",
)
TYPESCRIPT = replace(
    JAVASCRIPT,
    name="TypeScript",
    grammar="tree_sitter_typescript:language_typescript",
    endings=".ts .mts .cts",
    types=f"{JAVASCRIPT.types} abstract_class_declaration interface_declaration enum_declaration internal_module",
    declarations=f"{JAVASCRIPT.declarations} public_field_definition type_alias_declaration",
)
TSX = replace(TYPESCRIPT, grammar="tree_sitter_typescript:language_tsx", endings=".tsx")

LANGUAGES = (C, CPP, PYTHON, JAVA, RUST, GO, CSHARP, JAVASCRIPT, TYPESCRIPT, TSX)
C_FAMILY, SCRIPTS = (C, CPP), (JAVASCRIPT, TYPESCRIPT, TSX)
_BY_ENDING = {ending: language for language in LANGUAGES for ending in language.endings.split()}


def language_of(path: str) -> Language | None:
    return _BY_ENDING.get(path[path.rfind(".") :].lower())

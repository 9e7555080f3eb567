"""How each language tells tests from code."""

import re
from pathlib import Path, PurePosixPath

from tracedata.formats.code.syntax.languages import C_FAMILY, CSHARP, GO, JAVA, PYTHON, RUST, SCRIPTS, Language

_TESTS = r"(?i:tests?|__tests__|(?:unit|integration|system|acceptance)[_-]?tests?)|.+\.\w*Tests?"
_FOLDER = re.compile(rf"{_TESTS}|ut|e2e|__mocks__|.+[_-](?:tests?|ut)|[a-z]+Tests?|testFixtures")
_FILE = re.compile(r"(?i:tests?[_-].*|.*[._-](?:tests?|unittests?|ut)|tests?|conftest)|Test[A-Z].*|.*[a-z0-9]Tests?")
_SCRIPT_FILE = re.compile(r".*[._-](?:test|spec|cy)|test(?:-.*)?")
_CLASS_FILE = re.compile(r"Test.*|.*(?:Tests?|TestCase|IT)")
_CASE_DECORATORS = {
    JAVA.name: re.compile(r"@(?:\w+\.)*(?:(?:Parameterized|Repeated|Arch)?Test|TestFactory|TestTemplate|Theory)\b"),
    CSHARP.name: re.compile(r"[\[,]\s*(?:\w+\.)*(?:\w*Fact|\w*Theory|Test|TestCase\w*|(?:Data)?TestMethod)\s*[\],(]"),
    RUST.name: re.compile(r"#\[\s*(?:\w+::)*(?:test|rstest|test_case|quickcheck|\w+_test)\b"),
}
_ONLY_FOR_TESTS = re.compile(r"#\[\s*cfg\(\s*(?:all\(\s*)?test\b")
_DISPLAY_NAME = re.compile(r'DisplayName\s*[(=]\s*"((?:\\.|[^"\\])*)"')


def is_test_folder(folder: Path) -> bool:
    """Whether all of a level's folder is tests, as `tests` and `src/test/java` are."""
    return bool(re.fullmatch(_TESTS, folder.parent.name if folder.name == "java" else folder.name))


def is_test_path(path: str, language: Language | None) -> bool:
    file = PurePosixPath(path)
    if language is GO:
        return file.stem.endswith("_test")
    if "/src/main/" in f"/{path}":
        return False
    if any(_FOLDER.fullmatch(name) or (name == "spec" and language in SCRIPTS) for name in file.parts[:-1]):
        return True
    if language in (JAVA, CSHARP):
        return False  # BloodTest may be no test, so their cases decide
    return bool((_SCRIPT_FILE if language in SCRIPTS else _FILE).fullmatch(file.stem)) or file.suffix == ".robot"


def is_declared_case(decorators: str, language: Language) -> bool:
    return bool((decorator := _CASE_DECORATORS.get(language.name)) and decorator.search(decorators))


def is_named_case(name: str, decorators: str, language: Language, path: str, is_test_file: bool) -> bool:
    """Whether a test runner takes this function for a test by its name. Ask only if its file declares none."""
    if language is JAVA:  # JUnit 3
        is_test_class = bool(_CLASS_FILE.fullmatch(PurePosixPath(path).stem))
        return is_test_class and not decorators and bool(re.match(r"test[^a-z]", name))
    if language is GO:
        return is_test_file and name != "TestMain" and name.startswith(("Test", "Fuzz", "Example"))
    by_name = language is PYTHON or language in C_FAMILY
    return by_name and is_test_file and name.startswith("test") and "fixture" not in decorators


def is_only_for_tests(decorators: str) -> bool:
    return bool(_ONLY_FOR_TESTS.search(decorators))


def display_name(decorators: str) -> str:
    return found[1] if (found := _DISPLAY_NAME.search(decorators)) else ""

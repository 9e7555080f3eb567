"""Which functions each language has, what they are called, and which are tests."""

import pytest

LANGUAGES = {
    "pump.c": (
        """\
        #ifdef __cplusplus
        extern "C" {
        #endif
        int stop(void);
        static const char *name(int id) { return "}"; }
        HANDLE(PUMP) open_pump(int id) { return 0; }
        #ifdef FAST
        int stop(void) { return 1; }
        #else
        int stop(void) { return 2; }
        #endif
        #ifdef __cplusplus
        }
        #endif
        """,
        ["name", "open_pump", "stop(void) #ifdef FAST", "stop(void) #else"],
    ),
    "pump.cpp": (
        """\
        namespace plant {
        class API_EXPORT Pump { public: ~Pump() {} bool operator==(const Pump& other) const { return true; } };
        void Pump::run(int speed) {}
        void Pump::run(const char* name, double speed = 1) { auto step = [] { return 1; }; }
        template <> int limit<Low>() { return 1; }
        template <> int limit<High>() { return 2; }
        }
        """,
        [
            "plant::Pump::~Pump",
            "plant::Pump::operator==",
            "plant::Pump::run(int)",
            "plant::Pump::run(const char*, double)",
            "plant::limit() <Low>",
            "plant::limit() <High>",
        ],
    ),
    "pump.py": (
        """\
        class Pump:
            @staticmethod
            async def run():
                def step(): ...
            class Motor:
                def stop(self): ...
        if True:
            def main(): ...
        """,
        ["Pump.run", "Pump.Motor.stop", "main"],
    ),
    "Pump.java": (
        """\
        class Pump {
            Pump() {}
            void run(int speed) {}
            void run(List<String> names) {}
            interface Motor { void stop(); default void test() {} }
        }
        """,
        ["Pump.Pump", "Pump.run(int)", "Pump.run(List<String>)", "Pump.Motor.test"],
    ),
    "pump.rs": (
        """\
        impl<T> Pump<T> { fn run(&self) {} }
        impl Display for Tank { fn fmt(&self) {} }
        impl Debug for Tank { fn fmt(&self) {} }
        mod motor { pub async fn stop() {} }
        """,
        ["Pump::run", "Tank::fmt(&self) Display", "Tank::fmt(&self) Debug", "motor::stop"],
    ),
    "pump.go": ("package p\nfunc (p *Pump) Run() {}\nfunc TestRig() {}\n", ["Pump.Run", "TestRig"]),
    "Pump.cs": (
        "namespace Plant { class Pump { int Size { get; } int Flow => 1; void Run() {} void Run(int speed) {} } }",
        ["Pump.Flow", "Pump.Run()", "Pump.Run(int)"],
    ),
    "pump.js": (
        "export function run() {}\nconst stop = () => {};\nclass Pump { open() {} }\napp.get('/flow', () => {});\n",
        ["run", "stop", "Pump.open", "app.get(/flow)"],
    ),
    "pump.ts": (
        "function run(a: number): void;\nfunction run(a: any) {}\nclass Pump<T> { open = (): T => this.x; }\n",
        ["run", "Pump.open"],
    ),
    "Gauge.tsx": ("export const Gauge = () => <div>full</div>;\n", ["Gauge"]),
}
TESTS = {
    "tests/pump.py": ("def test_stops(): ...\ndef helper(): ...\n", ["test_stops"]),
    "pump_test.py": ("class TestPump:\n    def test_stops(self): ...\n", ["TestPump.test_stops"]),
    "Checks.java": ("class Checks { @Test void stops() {} void helper() {} }", ["Checks.stops"]),
    "PumpTest.java": ("class PumpTest { @Test void stops() {} Pump testRig() {} }", ["PumpTest.stops"]),
    "OldTest.java": ("class OldTest { void testStops() {} Pump testee() {} }", ["OldTest.testStops"]),
    "Checks.cs": ("class Checks { [Fact] public void Stops() {} }", ["Checks.Stops"]),
    "pump_test.go": ("package p\nfunc TestStops(t *testing.T) {}\nfunc helper() {}\n", ["TestStops"]),
    "pump.spec.ts": ("describe('pump', () => { it('stops', () => {}); });", ["pump > stops"]),
    "checks.cpp": ('TEST_F(Pump, stops) { }\nTEST_CASE("it starts", "[a]") { }\n', ["Pump.stops", "it starts"]),
    "checks.c": (
        'TEST_FUNCTION(stops) /* at "1" */\n{ }\nPARAMETERIZED_TEST_FUNCTION(starts,\n  CASE(("1"), one))\n{ }\n',
        ["stops", "starts"],
    ),
}
INLINE = """\
fn stop() {}
#[cfg(test)]
mod tests {
    fn helper() {}
    #[tokio::test]
    async fn stops() {}
}
"""


@pytest.mark.parametrize("path", LANGUAGES)
def test_functions_have_qualified_and_distinct_names(read_code, path):
    source, names = LANGUAGES[path]
    assert read_code({path: source}).names == (names, [])


@pytest.mark.parametrize("path", TESTS)
def test_tests_are_told_by_each_languages_conventions(read_code, path):
    source, cases = TESTS[path]
    read = read_code({path: source, "main.c": "int main() { }"})
    assert read.names[0] == ["main"]
    assert [case for item in read.items for case in item.code.cases] == cases


def test_a_class_that_is_only_named_like_a_test_is_code(read_code):
    assert read_code({"BloodTest.java": "class BloodTest { void run() {} }"}).names == (["BloodTest.run"], [])


def test_rusts_inline_tests_make_a_second_level_under_the_same_requirements(read_code):
    read = read_code({"src/pump.rs": INLINE})
    assert read.names == (["stop"], ["tests::helper", "tests::stops"])
    pairs = [(pair.upper.name, pair.lower.name) for pair in read.workspace.level_pairs]
    assert pairs == [("spec", "code"), ("spec", "code-tests")]


def test_by_file_rusts_inline_tests_are_no_part_of_the_code(read_code):
    code, tests = read_code({"src/pump.rs": INLINE}, unit="file").items
    assert code.id == tests.id == "src/pump.rs"
    assert "helper" in tests.text
    assert "helper" not in code.text
    edited = read_code({"src/pump.rs": INLINE.replace("helper", "other")}, unit="file").items
    assert (code.code.fingerprint, False) == (edited[0].code.fingerprint, tests.text == edited[1].text)


def test_overloads_keep_their_ids_in_any_order_and_with_other_parameter_names(read_code):
    one, other = "void run(int speed) { fast(); }", "void run(String name) { named(); }"
    read = [
        read_code({"Pump.java": f"class Pump {{ {methods} }}"}).by_id
        for methods in (one + other, other + one.replace("speed", "rate"))
    ]
    assert read[0].keys() == read[1].keys()
    assert all("fast" in by_id["Pump.java::Pump.run(int)"].text for by_id in read)


def test_a_file_that_does_not_parse_is_reported_and_still_read(read_code):
    read = read_code({"a.py": "def good():  # REQ-1\n    pass\n\ndef bad(:\n", "b.py": "# REQ-2\n)(\n"})
    assert read.links == {("REQ-1", "a.py::good"), ("REQ-2", "b.py")}
    assert sum("does not parse as Python" in note for note in read.workspace.skipped) == 2


SAME = {
    "a.py": (
        "def f(a, b):\n    return g(a, 'x') + b\n",
        'import os\n\n\ndef f(\n\ta,\n\tb,\n):\n\t"""Adds."""\n\treturn (\n\t\tg(a, "x")  # why\n\t\t+ b\n\t)\n',
    ),
    "a.c": (
        'int f(int a){return g("ab");}',
        'int x;\r\n/* Gets. */\r\nint\r\nf( int a )\r\n{\r\n return g("a" "b");\r\n}',
    ),
    "a.js": ("const f = a => { return g('x') }", 'const f = (a) => {\n  return g("x");\n};\n'),
    "a.rs": (
        "fn f(a: u8) { match a { 1 => g(), _ => h() } }",
        "fn f(\n a: u8,\n) { match a { 1 => { g() }\n _ => h(), } }",
    ),
    "A.java": ("class A { int f(){return 1;} }", "class A {\n int x;\n /** Gets. */\n int f() {\n return 1;\n }\n}"),
}
CHANGED = {
    "indentation": (
        "a.py",
        "def f():\n    if a:\n        g()\n    h()\n",
        "def f():\n    if a:\n        g()\n        h()\n",
    ),
    "a string's spaces": ("a.c", 'int f() { g("a b"); }', 'int f() { g("ab"); }'),
    "an operator": ("a.go", "package p\nfunc f() { g(a < b) }", "package p\nfunc f() { g(a <= b) }"),
    "a decorator": ("a.py", "def f(): ...\n", "@skip\ndef f(): ...\n"),
    "precedence": ("a.js", "function f() { return (a + b) * c }", "function f() { return a + b * c }"),
    "a tuple of one": ("a.py", "def f():\n    g((a,))\n", "def f():\n    g((a))\n"),
    "two signs as one": ("a.c", "int f() { return a - -b; }", "int f() { return a-- + b; }"),
    "a space between signs": ("a.c", "int f() { return a + ++b; }", "int f() { return a++ + b; }"),
}


def _fingerprints(read_code, path, *sources):
    return {read_code({path: source}).items[0].code.fingerprint for source in sources}


@pytest.mark.parametrize("path", SAME)
def test_formatting_comments_and_other_code_leave_a_function_as_it_is(read_code, path):
    assert len(_fingerprints(read_code, path, *SAME[path])) == 1


@pytest.mark.parametrize("change", CHANGED)
def test_a_change_of_meaning_changes_a_function(read_code, change):
    assert len(_fingerprints(read_code, *CHANGED[change])) == 2


def test_the_fingerprint_that_decisions_store_never_changes(read_code):
    assert _fingerprints(read_code, "a.py", SAME["a.py"][0]) == {"6594abd9323aa6e2"}

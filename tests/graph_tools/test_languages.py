"""What the tools must get right for languages other than the shop's Python."""

import pytest

from tests.graph_tools.shop import titles

FILES = {
    "go.mod": "module example.com/web\n",
    "render.go": """
        package web

        const limit = 1

        type Renderer interface {
            Render()
        }

        type JSON struct{}

        func (j *JSON) Render() {}

        type Wrapper struct{ inner Renderer }

        func (w Wrapper) Render() { w.inner.Render() }

        type Context struct{}

        func (c *Context) Render(r Renderer) { r.Render() }
    """,
    "Shapes.java": """
        class Shape { void draw() {} }
        class Square extends Shape { void draw() {} }
        class Oval extends Shape { void draw() { super.draw(); } }
        class Canvas { void draw(Shape shape) { shape.draw(); } }
    """,
    "src/lib.rs": "mod json;\nmod left;\nmod right;\npub struct Error;\n",
    "src/json.rs": """
        use crate::Error;
        pub struct Json<T>(T);
        impl<T> Json<T> {
            fn parse() -> JsonResult { 1 }
        }
    """,
    "src/left.rs": "use crate::right::Right;\npub struct Left;\n",
    "src/right.rs": "use crate::left::Left;\npub struct Right;\n",
}


@pytest.fixture(scope="module")
def engine(shared_engine):
    return shared_engine(FILES)


@pytest.fixture
def client(engine):
    repo, client = engine
    yield client
    repo.git("checkout", "--quiet", "--force")
    repo.git("clean", "--quiet", "--force", "-d")


@pytest.mark.parametrize(
    ("name", "expected"),
    [("JSON.Render", ["Context.Render", "Wrapper.Render"]), ("Square.draw", ["Canvas.draw"])],
)
def test_a_namesake_is_a_caller_of_an_override_unless_it_calls_its_own_base(client, name, expected):
    assert sorted(titles(client.call("trace_path", function_name=name, depth=1).data["callers"])) == expected


def test_changed_symbols_are_titled_as_in_the_graph_and_a_variable_has_no_signature(engine, client):
    for path, old, new in (
        ("render.go", "limit = 1", "limit = 2"),
        ("render.go", "(j *JSON) Render() {}", "(j *JSON) Render() { print() }"),
        ("src/json.rs", "{ 1 }", "{ 2 }"),
    ):
        file = engine[0] / path
        file.write_text(file.read_text().replace(old, new))
    answer = client.call("detect_changes")
    found = [(one["title"], one["signature_changed"]) for one in answer.data["symbols"]]
    assert found == [("limit", False), ("JSON.Render", False), ("Json.parse", False)]


def test_a_rust_module_and_its_children_are_no_import_cycle(client):
    cycles = client.call("get_architecture", aspects=["cycles"]).data["aspects"]["cycles"]["items"]
    assert [cycle["members"] for cycle in cycles] == [["src/left.rs", "src/right.rs"]]


def test_an_outline_names_the_owner_though_a_longer_word_holds_its_name(client):
    assert "Json: fn parse() -> JsonResult" in client.call("code_map", path="src/json.rs").text


def test_a_package_that_is_named_like_the_project_narrows_a_name(engine, client):
    repo, _ = engine
    project = client.call("query_graph", query="MATCH (p:Project) RETURN p.name").data["rows"][0][0]
    for folder in (project, "examples"):
        (repo / folder).mkdir()
        (repo / folder / "form.rs").write_text("pub struct Form;\n")
    symbol = client.call("read_symbol", name=f"{project}::Form").data["symbol"]
    assert symbol["file_path"] == f"{project}/form.rs"

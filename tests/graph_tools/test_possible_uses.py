"""A line that ends in `?Name` is a possible use of that symbol, and one in `!Name` a sure one. No other line is."""

import re

import pytest

FILES = {
    "shop/models.py": '''
        from library import Base

        class Invoice(Base):
            shown = ["due_date"]  # ?Invoice.due_date

            def __init__(self, due_date: str):
                self.due_date = due_date  # !Invoice.due_date
                self.name = self.lines = ""  # !Invoice.name

            def save_draft(self):
                super().save_draft()
                return hasattr(self, "due_date")  # !Invoice.due_date

        class Customer:
            name = email = ""

        class Mixin:
            def describe(self):
                return self.name  # ?Tag.name

        class Tag(Mixin):
            name = ""

        def send_reminder():
            """Sends.

            See send_reminder.
            """
    ''',
    "shop/use.py": """
        import os
        from typing import Callable
        from library import send_reminder, patch
        from shop.models import Customer, Invoice  # !Invoice

        Hook = Callable[["Invoice"], None]  # !Invoice

        def greet(who):
            return who.name, who.email  # ?Customer.name

        def check(found, error: OSError):
            if isinstance(found, Invoice):  # !Invoice
                print(found.name)  # !Invoice.name
            print(os.name, error.name, "Invoice", "due_date")

        def late(query, due_date):
            send_reminder(due_date)
            patch("shop.models.send_reminder")  # !shop.models.send_reminder
            return os.first().due_date  # ?Invoice.due_date
    """,
    "shop/far.py": """
        def label(thing, sock):
            sock.send(render(due_date=1))
            thing.evict()  # ?Cache.evict
            return thing.name
    """,
    "shop/cache.py": """
        from typing import TypedDict, Unpack
        try:
            import zstd
        except ImportError:
            zstd = None

        class Limits(TypedDict):
            max_age: int

        class Cache:
            saved = [
                "hits",  # !Cache.hits
                "misses",
            ]
            title = translate("hits")
            hits = 0
            misses = 0
            def evict(self, sock, **limits: Unpack[Limits]):
                sock.send("{hits: 1}")
                return limits.get("max_age")  # !Limits.max_age
            def send(self): ...
    """,
    "shop/views.py": """
        from flask import Blueprint, url_for
        from shop.cache import zstd  # !zstd
        pages = Blueprint("auth", __name__)

        @pages.route("/login")
        def login():
            url_for("admin.login")  # ?login
            return url_for("auth.login")  # !login
    """,
    "shop/base.html": "{{ url_for('auth.login') }} # !login\n",
    "box/Box.java": """
        class Box {
            int depth;
            Object read() throws Exception {
                String.class.getDeclaredField("depth");
                return Box.class.getDeclaredField("depth"); // !Box.depth
            }
        }
    """,
    "box/Crate.java": """
        class Tray { Tray holder() { return null; } public String toString() { return ""; } }
        class Crate extends Tray {
            Crate holder() { return null; }
            void check(Crate crate, Object tray) { Crate holder = crate.holder(); tray.toString(); }
        }
    """,
    "web/mock.ts": """
        export class Shelf { restock() {} }
        function stub() { const shelf = { restock: fn() }; return { shelf } }
        function check() { const { shelf } = stub(); expect(shelf.restock) }
    """,
    "web/shapes.ts": """
        export interface Ring { kind: "ring"; size: number }
        export interface Bar { kind: "bar"; size: number }
        export interface Dot { kind: "dot"; size: number }
        export interface Star { kind: "star"; size: number; pointCount: number }
        export function drawAll() {}
        function area(shape: Ring | Bar | Dot | Star, pointCount: number) {
          switch (shape.kind) {
            case "bar": return shape.size
            case "star": return shape.size // !Star.size
          }
          return { pointCount: 5 } // ?Star.pointCount
        }
    """,
    "web/page.ts": """
        import { drawAll } from "@unknown/shapes" // ?drawAll
        drawAll() // ?drawAll
    """,
    "web/other.ts": 'import { drawAll } from "plotter"\ndrawAll()\n',
    "web/broken.ts": "const text = `\nexport function redraw() { drawAll() } // ?drawAll\n",
}
MARKS = [
    (mark, name, f"{path}:{number}")
    for path, text in FILES.items()
    for number, line in enumerate(text.lstrip("\n").split("\n"), 1)
    for mark, name in re.findall(r"(?:#|//) ([?!])([\w.]+)$", line)
]


@pytest.fixture(scope="module")
def client(shared_engine):
    return shared_engine(FILES)[1]


@pytest.mark.parametrize(
    "name",
    [
        *sorted({name for _, name, _ in MARKS}),
        "Invoice.save_draft",
        "Cache.send",
        "Shelf.restock",
        "Tray.holder",
        "Tray.toString",
    ],
)
def test_exactly_the_marked_lines_are_shown(client, name):
    data = client.call("trace_path", function_name=name, direction="inbound", depth=1).data
    shown = {
        (mark, name, f"{use['path']}:{use['line']}")
        for mark, uses in (("!", data["uses"]), ("?", data["possible_uses"]))
        for use in uses
    }
    assert shown == {each for each in MARKS if each[1] == name}


def test_a_string_that_names_it_is_a_kind_of_use(client):
    text = client.call("trace_path", function_name="login", direction="inbound").text
    assert " string (2):\n  shop/base.html:1" in text


def test_a_name_in_a_string_is_pointed_to_though_it_is_not_listed(client):
    text = client.call("trace_path", function_name="Invoice.due_date", direction="inbound").text
    assert "1 in strings (shop/use.py:14)" in text

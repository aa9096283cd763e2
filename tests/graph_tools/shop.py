"""A small project with routes, a class hierarchy, a call cycle and tests."""

SHOP = {
    "README.md": "# Shop\n\nSells things.\n\n## Install\n\nRun it.\n",
    "logo.png": b"\x89PNG\0\0\0\1",
    "shop/__init__.py": "",
    "shop/store/__init__.py": "",
    "shop/store/base.py": '''
        import json

        RETRIES = 3


        class Store:
            """Keeps orders."""

            def __init__(self, path):
                self.path = path

            def save(self, order):
                raise NotImplementedError

            def encode(self, order):
                return json.dumps(order)
    ''',
    "shop/store/disk.py": """
        from shop.store.base import Store


        class DiskStore(Store):
            def save(self, order):
                return self.encode(order)
    """,
    "shop/money/__init__.py": "",
    "shop/money/prices.py": '''
        def round_price(amount):
            """Round to whole cents."""
            return round(amount, 2)


        def add_tax(net, rate=0.2):
            return round_price(net * (1 + rate))


        def discount(amount):
            if amount > 100:
                return round_price(amount * 0.9)
            return amount


        def never_used():
            return 0
    ''',
    "shop/orders/__init__.py": "",
    "shop/orders/checkout.py": """
        from shop.money.prices import add_tax, discount
        from shop.store.base import Store
        from shop.store.disk import DiskStore


        def total(price, tax_rate):
            reduced = discount(price)
            return add_tax(reduced, rate=tax_rate)


        def place_order(store: Store, price):
            store.save({"total": total(price, 0.1)})


        def open_store():
            return DiskStore("orders.json")


        def all_discounts(prices):
            return list(map(discount, prices))
    """,
    "shop/orders/loop.py": """
        from shop.orders import echo


        def ping(n):
            return echo.pong(n - 1)


        def countdown(n):
            return n and countdown(n - 1)
    """,
    "shop/orders/echo.py": """
        from shop.orders import loop


        def pong(n):
            return loop.ping(n)
    """,
    "shop/web/__init__.py": "",
    "shop/web/views.py": """
        from flask import Flask

        from shop.orders.checkout import open_store, place_order

        app = Flask(__name__)


        @app.route("/orders", methods=["POST"])
        def create_order():
            place_order(open_store(), 10)


        @app.route("/orders/<order_id>")
        def show_order(order_id):
            return order_id


        def main():
            app.run()
    """,
    "client/buy.py": """
        import requests


        def buy():
            return requests.post("http://shop.example/orders")
    """,
    "tests/test_prices.py": """
        from shop.money.prices import add_tax
        from shop.orders.checkout import total


        def test_tax():
            assert add_tax(10) == 12


        def test_total():
            assert total(10, 0) == 10


        def test_unrelated():
            assert True
    """,
}


def titles(steps):
    return [step["symbol"]["title"] for step in steps]

"""A small real project for the tests that use a real engine."""

FILES = {
    "shop/cart.py": '''
        """A customer's cart."""

        from shop.tax import rate_for


        class Cart:
            def total(self, prices: list[int], country):
                """The amount to pay, with tax."""
                return sum(prices) * (1 + rate_for(country))

            def clear(self):
                self.lines = []


        def checkout(prices):
            cart = Cart()
            return cart.total(prices, "NZ")
        ''',
    "shop/tax.py": '''
        def rate_for(country):
            """The sales tax levied in a country."""
            return {"NZ": 0.15}.get(country, 0)
        ''',
    "shop/refunds.py": '''
        def refund(order, old_cart):
            """Give the money back, less the tax."""
            return -old_cart.total(order, "NZ")
        ''',
    "docs/guide.md": "# Guide\n\n## Tax\n\nTax is added at checkout.\n",
    "logo.png": b"\x89PNG\0\0\0",
    ".env": "TOKEN=1\n",
}

"""A small project with code, tests and docs about the same things."""

STEPS = "".join(f"    total = total + step_{number}(order)\n" for number in range(36))
SHOP = {
    "shop/__init__.py": "",
    "shop/payments/refunds.py": '''
        """Giving money back."""

        from shop.payments.gateway import PaymentGateway


        class RefundProcessor:
            """Issues refunds through the payment gateway."""

            def issue_refund(self, order, amount):
                if amount > order.total:
                    raise ValueError(f"refund of {amount} exceeds the captured total for order {order.id}")
                return PaymentGateway().reverse_charge(order.charge_id, amount)

            def close(self):
                self.pending = []
        ''',
    "shop/payments/gateway.py": '''
        class PaymentGateway:
            def reverse_charge(self, charge_id, amount):
                """Ask the card network to undo a charge."""
                return self.post("/reversals", charge=charge_id, amount=amount)

            def close(self):
                self.connection.shutdown()
        ''',
    "shop/shipping.py": f'''
def quote_shipping(order):
    """Work out the price of delivery."""
    total = 0
{STEPS}    total += customs_surcharge(order.country)
{STEPS[:700].rpartition(chr(10))[0]}
    return total
''',
    "shop/inventory.py": """
        # 检查库存是否充足
        def check(item):
            return item.count > 0


        # 注文をキャンセルして在庫を戻す
        def undo(order):
            order.restore()
        """,
    "shop/backoff.py": """
        import time


        def attempt_repeatedly(action, tries=5):
            for number in range(tries):
                try:
                    return action()
                except ConnectionError:
                    time.sleep(2**number)
        """,
    "web/cart.ts": """
        export function addItemToCart(cart: Cart, item: Item): Cart {
          return { ...cart, items: [...cart.items, item] };
        }
        """,
    "tests/test_refunds.py": """
        def test_refund_is_issued_through_the_gateway(order):
            assert RefundProcessor().issue_refund(order, 5)


        def make_sample_order():
            return Order(total=10)
        """,
    "tests/item.add.js": "check();\n",
    "CHANGELOG.md": "# 1.1\n\n- Undo a charge with the card network\n",
    "docs/refunds.md": """
        # Refunds

        ## Issuing a refund

        A refund is issued through the payment gateway.

        ## Legal obligations

        Consumer law grants a fourteen day cooling-off period.
        """,
    "data/many.txt": "needle in a line, needle twice\n" * 300,
}

import pytest


@pytest.mark.parametrize(
    "route", [{"route_path": "/orders/7"}, {"route_path": "/orders/<order_id>", "route_method": "get"}]
)
def test_a_route_is_read_as_its_handler(shop, route):
    assert shop.call("read_symbol", route).data["symbol"]["name"] == "show_order"


def test_a_handler_without_callers_says_what_it_handles(shop):
    assert "Handles POST /orders" in shop.call("trace_path", function_name="create_order").text


def test_cross_service_follows_a_request_to_its_route(shop):
    last = shop.call("trace_path", function_name="total", mode="cross_service").data["callers"][-1]
    assert (last["symbol"]["name"], last["type"], last["via"]) == ("buy", "HTTP_CALLS", "POST /orders")


def test_routes_are_listed_with_their_handlers(shop):
    routes = shop.call("get_architecture", aspects=["routes"]).data["aspects"]["routes"]["items"]
    assert routes[0]["handlers"] == ["shop/web/views.py:8-10 create_order"]

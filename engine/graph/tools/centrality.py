"""How central a symbol is: how widely the rest of the code uses it."""

import math
from collections import defaultdict
from collections.abc import Iterable

from ctxdeck.engine.graph.tools.nodes import USES, sql_list
from ctxdeck.engine.graph.tools.view import EACH, View, listed

GUESS_WEIGHT = 0.3
TEST_WEIGHT = 0.2
OWN_FILE_WEIGHT = 0.5
MEMBER_SHARE = 0.5

_WEIGHT = (
    f"iif(e.confidence = 'guessed', {GUESS_WEIGHT}, 1) * iif(user.is_test, {TEST_WEIGHT}, 1)"
    f" * iif(user.file_path = used.file_path, {OWN_FILE_WEIGHT}, 1)"
)
_USERS = (
    f"SELECT used.id, max({_WEIGHT}), count(DISTINCT user.id) FROM nodes used"
    " CROSS JOIN edges e ON e.{near} = used.id"
    f" CROSS JOIN nodes user ON user.id = e.{{far}} WHERE used.id IN {EACH} AND e.type IN {{types}}"
    " GROUP BY used.id, user.file_path"
)


def centrality(view: View, ids: Iterable[int]) -> dict[int, float]:
    """Each file that uses a symbol adds the root of its number of users. A type shares in its methods' use."""
    wanted = list(ids)
    query = f"SELECT source, target FROM edges WHERE source IN {EACH} AND type = 'DEFINES_METHOD'"
    methods = view.rows(query, listed(wanted))
    everyone = listed({*wanted, *(method for _, method in methods)})
    votes: dict[int, list[float]] = defaultdict(list)
    for near, far, types in (
        ("target", "source", (*(one for one in USES if one != "REFERENCES"), "IMPORTS")),
        ("source", "target", ("DECORATES", "HANDLES")),
    ):
        for used, weight, users in view.rows(
            _USERS.format(near=near, far=far, types=sql_list(types)), everyone
        ):
            votes[used].append(weight * math.sqrt(users))
    for owner, method in methods:
        votes[owner].append(MEMBER_SHARE * math.fsum(votes.get(method, ())))
    return {one: round(math.fsum(votes.get(one, ())), 2) for one in wanted}

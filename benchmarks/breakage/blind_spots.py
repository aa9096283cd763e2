"""The members whose loss mypy cannot judge. Its silence about them does not show that an edit is harmless."""

from pathlib import Path

from mypy import build, main, nodes, types
from mypy.server.subexpr import get_subexpressions


def blind_spots(arguments):
    """Two sets of (path, class, name): those unsafe to rename alone, and those unsafe to rename everywhere."""
    sources, options = main.process_options(arguments)
    options.export_types = options.preserve_asts = True
    options.incremental = False
    result = build.build(sources, options)
    own = {source.module for source in sources}
    own_files = (result.files[module] for module in own)
    on_untyped_values = {
        node.name
        for file in own_files
        for node in get_subexpressions(file)
        if isinstance(node, nodes.MemberExpr)
        and isinstance(types.get_proper_type(result.types.get(node.expr)), types.AnyType)
    }
    classes = [
        (source.path, symbol.node)
        for source in sources
        for symbol in result.files[source.module].names.values()
        if isinstance(symbol.node, nodes.TypeInfo) and symbol.node.module_name == source.module
    ]
    overridden = {(base, name) for _, info in classes for name in info.names for base in info.mro[1:]}
    alone, everywhere = set(), set()
    for path, info in classes:
        for name in info.names:
            member = Path(path).as_posix(), info.name, name
            bases = [base for base in info.mro[1:] if name in base.names]
            is_special = name.startswith("__") and name.endswith("__")
            if is_special or any(base.module_name not in own for base in bases):
                everywhere.add(member)
            if member in everywhere or bases or (info, name) in overridden or name in on_untyped_values:
                alone.add(member)
    return alone, everywhere

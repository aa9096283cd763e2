"""The little that the resolver knows about the languages' own libraries."""


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


ANY_TYPES = _names("Any any unknown object Object dynamic mixed interface never Callable Function callable")
OWN_TYPES = _names("this Self self static")
CLASS_TYPES = _names("type Type")

# Types whose first argument is, for our purposes, the value itself.
WRAPPERS = _names(
    "Optional Final ClassVar Annotated Required NotRequired Awaitable Promise PromiseLike Readonly Partial "
    "NonNullable Omit Pick Task ValueTask Nullable Option Result Box Rc Arc Pin Cow RefCell Mutex RwLock "
    "unique_ptr shared_ptr weak_ptr optional"
)
UNWRAPPING_METHODS = _names(
    "unwrap expect clone as_ref as_mut as_deref borrow borrow_mut lock read write to_owned map_err ok ok_or "
    "ok_or_else unwrap_or_default context get value orElseThrow ConfigureAwait"
)
ELEMENT_METHODS = _names(
    "get pop popleft first last next shift at find peek poll remove setdefault front back getFirst getLast "
    "First Last Single FirstOrDefault get_mut"
)
SAME_ELEMENT_METHODS = _names(
    "values iter iter_mut into_iter iterator filter slice copy reverse sort Where ToList"
)
MAPPINGS = _names(
    "dict Dict Mapping MutableMapping defaultdict DefaultDict OrderedDict Map Record HashMap BTreeMap"
)

# Outside functions that hand back things of ours.
UNTRACEABLE = _names(
    "getattr next copy deepcopy cast partial wraps type TypeVar ParamSpec NewType import_module __import__ max min "
    "assign create freeze get pop loads load reduce resolve all proxy ref new default fn ContextVar LocalProxy "
    "list sorted reversed tuple iter enumerate zip chain field Field"
)

PRIMITIVES = _names("string int long short byte char bool float double decimal object")

NEUTRAL_BASES = _names("object Object Generic Protocol ABC Send Sync Sized")

# So often a built-in type's that a match with one of ours means nothing.
COMMON_METHODS = _names(
    "get set add pop append extend insert remove clear copy update keys values items setdefault sort index count "
    "join split strip lstrip rstrip replace format encode decode lower upper startswith endswith find group "
    "read write close push shift slice splice concat map filter reduce forEach some every includes indexOf has "
    "delete then catch call apply bind test exec toString trim startsWith endsWith length size put contains "
    "equals hashCode isEmpty clone into from new default len is_empty iter unwrap to_string as_ref as_str fmt "
    "each to_s to_a to_i first last empty? nil? include? key? dup inspect String Error ToString Add Equals "
    "GetType respond_to? "
    "__init__ constructor"
)
RUST_METHODS = COMMON_METHODS | _names(
    "is_some is_none is_ok is_err take into_iter as_mut field poll size_hint source"
)

KOTLIN_SCOPE_FUNCTIONS = _names("apply also takeIf takeUnless")
KOTLIN_COLLECTIONS = {
    name: kind
    for kind in ("List", "Set", "Map", "Array")
    for name in (f"{kind.lower()}Of", f"mutable{kind}Of", f"empty{kind}")
}
# Its library has these for most containers or for any value.
KOTLIN_METHODS = COMMON_METHODS | _names(
    "all any none sum min max average single singleOrNull firstOrNull lastOrNull take drop distinct groupBy "
    "flatMap mapNotNull toList toSet toMap addAll plus minus to let run with use joinToString orEmpty substring"
)

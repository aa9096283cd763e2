"""The little that the resolver knows about the languages' own libraries."""


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ANY_TYPES = words("Any any unknown object Object dynamic mixed interface never Callable Function callable")
OWN_TYPES = words("this Self self static")

# Types whose first argument is, for our purposes, the value itself.
WRAPPERS = words(
    "Optional Final ClassVar Annotated Required NotRequired Awaitable Promise PromiseLike Readonly Partial "
    "NonNullable Omit Pick Awaited Exclude Extract NoInfer PropsWithChildren "
    "Task ValueTask Nullable Option Result Box Rc Arc Pin Cow RefCell Mutex RwLock "
    "unique_ptr shared_ptr weak_ptr optional"
)
RESULT_TYPES = words("ReturnType InstanceType")
# Functions that take a value of their first type argument.
COMPONENT_TYPES = words("FC FunctionComponent ComponentType")
UNWRAPPING_METHODS = words(
    "unwrap expect clone as_ref as_mut as_deref borrow borrow_mut lock read write to_owned map_err ok ok_or "
    "ok_or_else unwrap_or_default context get value orElseThrow ConfigureAwait"
)
ELEMENT_METHODS = words(
    "get pop popleft first last next shift at find peek poll remove setdefault front back getFirst getLast "
    "First Last Single FirstOrDefault get_mut __next__"
)
SAME_ELEMENT_METHODS = words(
    "values iter iter_mut into_iter iterator filter slice copy reverse sort stream Where ToList"
)
# These hand each element to their first argument.
CALLBACK_METHODS = words(
    "map forEach filter find findIndex findLast some every flatMap sort anyMatch allMatch noneMatch removeIf "
    "Select SelectMany Where Any All First FirstOrDefault OrderBy"
)
PAIR_METHODS = words("items entries entrySet")
TEXT_METHODS = words("toString ToString")
# Iterating over these gives a key and its value.
PAIRS = words("Map ReadonlyMap MutableMap")
PAIR_ITEMS = ("getKey", "getValue")
GENERATORS = words("Iterator Generator AsyncIterator AsyncGenerator")
MAPPINGS = words(
    "dict Dict Mapping MutableMapping defaultdict DefaultDict OrderedDict Map Record HashMap BTreeMap"
)
CONTAINERS = (
    MAPPINGS | GENERATORS | words("Array Collection List Set Sequence Iterable Vec list set tuple deque")
)
# One type of a union declares a member with one of these, only to let code read it on all of them.
ABSENT_TYPES = words("undefined never")
PACKAGE_FILES = words("__init__ index mod lib init")

# Outside functions that hand back things of ours.
UNTRACEABLE = words(
    "getattr next copy deepcopy cast partial wraps type TypeVar NewType import_module __import__ max min "
    "assign create freeze get pop loads load reduce resolve all proxy ref new default fn ContextVar LocalProxy "
    "list sorted reversed tuple iter enumerate zip chain field Field"
)

# Functions that give back one which calls their first argument.
WRAPPING_FUNCTIONS = words(
    "memo forwardRef observer connect withRouter useCallback debounce throttle memoize once promisify styled "
    "partial partialmethod lru_cache cache lazy staticmethod classmethod wraps sync_to_async async_to_sync "
    "login_required csrf_exempt"
)

PRIMITIVES = words("string int long short byte char bool float double decimal object")

NEUTRAL_BASES = words("object Object Generic Protocol ABC Send Sync Sized")

# So often a built-in type's that a match with one of ours means nothing.
COMMON_METHODS = words(
    "get set add pop append extend insert remove clear copy update keys values items setdefault sort index count "
    "join split strip lstrip rstrip replace format encode decode lower upper startswith endswith find group "
    "read write close push shift slice splice concat map filter reduce forEach some every includes indexOf has "
    "delete then catch call apply bind test exec toString trim startsWith endsWith length size put contains "
    "equals hashCode isEmpty clone into from new default len is_empty iter unwrap to_string as_ref as_str fmt "
    "each to_s to_a to_i first last empty? nil? include? key? dup inspect String Error ToString Add Equals "
    "GetType respond_to? "
    "__init__ constructor"
)
COMMON_FIELDS = words(
    "name value message stack code type id key data body status headers url path text target current children "
    "props state error result default prototype done source flags href method"
)

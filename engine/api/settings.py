"""Every setting, with its default and its meaning. The settings reference is generated from here."""

import re
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from ctxdeck.engine.api.base import Params, Result

DEFAULT_EMBEDDING_MODEL = "Xenova/all-MiniLM-L6-v2"
DEFAULT_RERANK_MODEL = "Xenova/ms-marco-MiniLM-L-6-v2"
MAX_TOP_K = 200
MIN_ANSWER_TOKENS = 50

CompressionLevel = Literal["minimal", "standard", "full"]
RankingMode = Literal["signals", "rrf"]
RerankMode = Literal["off", "local"]
ToolSet = Literal["core", "all"]
_LOGIN = re.compile(r"(?<=://)[^/]*@")


def _about(description: str, **bounds: Any) -> Meta:
    return Meta(description=description, **bounds)


def _share(description: str) -> Meta:
    return Meta(description=description, ge=0, le=1)


class Section(msgspec.Struct, frozen=True):
    pass


class Retrieval(Section, frozen=True):
    top_k: Annotated[int, _about("Hits per search.", ge=1, le=MAX_TOP_K)] = 10
    max_tokens: Annotated[int, _about("Budget for an answer's text.", ge=MIN_ANSWER_TOKENS)] = 2400
    ranking: Annotated[RankingMode, _about("Fitted signals, or Reciprocal Rank Fusion.")] = "signals"
    weights: Annotated[str, _about("A file of weights that you fitted. Empty: those shipped.")] = ""
    confidence_threshold: Annotated[float, _share("Hits that score below this stay out of the text.")] = 0.2
    marginal_ratio: Annotated[float, _share("Hits below this share of the top score get no code.")] = 0.4
    expand_context: Annotated[bool, _about("Add helpers, constants, callers and tests to hits.")] = True
    skip_sent_code: Annotated[
        bool, _about("Refer to code that the conversation holds, and do not resend it.")
    ] = True
    grep_definitions: Annotated[
        bool, _about("After the agent's own grep, name the enclosing definitions.")
    ] = True
    confidence_high: Annotated[float, _share("An answer is `high` from here up.")] = 0.55
    confidence_low: Annotated[float, _share("An answer is `low` below this.")] = 0.45
    auto_elaborate: Annotated[bool, _about("Also search a variant with the best hits' names.")] = False
    refine_hints: Annotated[bool, _about("Suggest next queries when an answer is unsure.")] = True
    rerank: Annotated[RerankMode, _about("Reorder the best hits with a cross-encoder.")] = "off"
    rerank_model: Annotated[str, _about("A fastembed cross-encoder, by name or folder.")] = (
        DEFAULT_RERANK_MODEL
    )
    rerank_topn: Annotated[int, _about("How many hits the reranker reads.", ge=1, le=MAX_TOP_K)] = 30


class Guidance(Section, frozen=True):
    enabled: Annotated[bool, _about("Tell the agent how to use the tools, in its system prompt.")] = True


class Compression(Section, frozen=True):
    level: Annotated[CompressionLevel, _about("How much of each hit's code an answer shows.")] = "standard"
    query_aware: Annotated[bool, _about("When trimming, keep the lines that match the query.")] = True
    ollama_url: Annotated[str, _about("The Ollama server, for embeddings too.")] = "http://localhost:11434"
    summary_model: Annotated[str, _about("An Ollama model that summarises hits. Empty: none.")] = ""


class Embedding(Section, frozen=True):
    backend: Annotated[Literal["local", "ollama", "auto", "none"], _about("Who computes vectors.")] = "local"
    model: Annotated[str, _about("A fastembed model, by name or folder. `local` is MiniLM.")] = "local"
    ollama_model: Annotated[str, _about("The Ollama embedding model.")] = "nomic-embed-text"


class Indexer(Section, frozen=True):
    redact_secrets: Annotated[bool, _about("Redact secret values in source files.")] = True
    context_headers: Annotated[bool, _about("Embed a chunk with its file, unit and imports.")] = True
    chunking: Annotated[Literal["legacy", "ast-density"], _about("By definition, or by size.")] = "legacy"
    chunk_budget_chars: Annotated[int, _about("Non-blank characters per `ast-density` chunk.", ge=50)] = 1200
    auto_index: Annotated[bool, _about("Index without being asked.")] = True
    max_auto_files: Annotated[int, _about("Above this, index only when asked. 0: no limit.", ge=0)] = 10_000
    watch: Annotated[bool, _about("Follow changes as they happen, not only before answers.")] = True
    ignore: Annotated[tuple[str, ...], _about("More patterns to leave out, as in `.gitignore`.")] = ()
    non_git: Annotated[bool, _about("Index folders outside git without being asked.")] = False
    max_concurrent: Annotated[int, _about("How many projects may build at once.", ge=1, le=64)] = 1


class EngineProcess(Section, frozen=True):
    idle_seconds: Annotated[float, _about("Exit after this long unused. 0: never.", ge=0)] = 600


class Memory(Section, frozen=True):
    redact_pii: Annotated[bool, _about("Redact personal data in what is remembered.")] = True
    capture: Annotated[bool, _about("Pick up facts and decisions from conversations.")] = True
    half_life_days: Annotated[float, _about("How fast unconfirmed memories fade in recall.", gt=0)] = 30
    payload_days: Annotated[float, _about("Days to keep raw tool payloads. 0: store none.", ge=0)] = 14
    recall_display_cap: Annotated[int, _about("Hits per recall.", ge=1, le=MAX_TOP_K)] = 7
    bootstrap_tokens: Annotated[int, _about("Budget for a session's opening block. 0: none.", ge=0)] = 600
    decisions_file: Annotated[
        str, _about("A `.md` file in which the team shares decisions. Empty: none.")
    ] = ""


class ContextFiles(Section, frozen=True):
    working_dir_only: Annotated[bool, _about("Load instruction files only from inside the project.")] = True
    hide_contents: Annotated[bool, _about("Show people only the names of loaded files.")] = False


class Context(Section, frozen=True):
    compact_output: Annotated[bool, _about("Compact command output before the agent reads it.")] = True
    prune: Annotated[bool, _about("Hide spent tool results, where the agent allows it.")] = True


class Tools(Section, frozen=True):
    set: Annotated[ToolSet, _about("The tools that an agent sees.")] = "core"


class Dashboard(Section, frozen=True):
    port: Annotated[int, _about("Port of `ctxdeck web`. 0: any free one.", ge=0, le=65535)] = 0


class Pricing(Section, frozen=True):
    model: Annotated[str, _about("Prices sessions whose own model is not known.")] = "opus"
    usd_per_million_tokens: Annotated[float, _about("Your own input rate. 0: list prices.", ge=0)] = 0


class Storage(Section, frozen=True):
    path: Annotated[str, _about("Where indexes and memory live. Empty: `$CTXDECK_HOME/projects`.")] = ""


class Interface(Section, frozen=True):
    theme: Annotated[str, _about("The terminal UI's theme.")] = "ctxdeck-dark"
    keys: Annotated[dict[str, str], _about("Keys by binding id, in place of the defaults.")] = {}


class Settings(Section, frozen=True):
    retrieval: Retrieval = Retrieval()
    guidance: Guidance = Guidance()
    compression: Compression = Compression()
    embedding: Embedding = Embedding()
    indexer: Indexer = Indexer()
    engine: EngineProcess = EngineProcess()
    memory: Memory = Memory()
    context_files: ContextFiles = ContextFiles()
    context: Context = Context()
    tools: Tools = Tools()
    dashboard: Dashboard = Dashboard()
    pricing: Pricing = Pricing()
    storage: Storage = Storage()
    ui: Interface = Interface()


class SettingInForce(Result, frozen=True):
    key: str
    value: Any
    source: Literal["default", "user", "project", "environment"]
    description: str


class SettingsResult(Result, frozen=True):
    settings: Settings
    entries: list[SettingInForce]
    user_file: str
    project_file: str


class SaveSettingsParams(Params, frozen=True):
    values: Annotated[
        dict[str, Any], Meta(description="New values by dotted key, such as `retrieval.top_k`.")
    ]


def without_login(value: object) -> object:
    """A setting's value, less any user name and password in a URL."""
    return _LOGIN.sub("", value) if isinstance(value, str) else value

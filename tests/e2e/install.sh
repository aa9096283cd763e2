#!/bin/sh
# Installs the pinned agent clients, and Node 22 if this machine has none, into .cache/e2e.
# Does nothing when they are already there.
set -eu

PACKAGES="@earendil-works/pi-coding-agent@1.10.0 @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3
opencode-ai@1.19.5 @google/gemini-cli@0.72.0 @github/copilot@1.0.102 typescript@5.9.3 @types/node@22.19.1"

cache="$(cd "$(dirname "$0")/../.." && pwd)/.cache/e2e"
mkdir -p "$cache/bin"

# pi needs 22.19.
is_recent() {
    "$1" -e 'const [a, b] = process.versions.node.split(".").map(Number); process.exit(a * 1000 + b < 22019 ? 1 : 0)' 2>/dev/null
}

retried() {
    "$@" || { sleep 5; "$@"; } || { sleep 20; "$@"; }
}

if ! is_recent "$cache/bin/node"; then
    if is_recent node; then
        node="$(node -p process.execPath)"
    elif command -v micromamba >/dev/null; then
        retried micromamba create --quiet --yes --prefix "$cache/node" -c conda-forge 'nodejs=22'
        node="$cache/node/bin/node"
    else
        echo "The end-to-end tests need Node 22.19 or later on PATH, or micromamba to install it." >&2
        exit 1
    fi
    ln -sf "$node" "$cache/bin/node"
fi
PATH="$cache/bin:$cache/node/bin:$PATH"

if [ "$(cat "$cache/installed" 2>/dev/null)" != "$PACKAGES" ]; then
    echo "Installing the agent clients into $cache ..."
    echo '{"private": true}' >"$cache/package.json"
    # shellcheck disable=SC2086
    retried npm install --prefix "$cache" --save-exact --no-package-lock --no-audit --no-fund --loglevel error $PACKAGES
    echo "$PACKAGES" >"$cache/installed"
fi

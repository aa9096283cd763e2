#!/usr/bin/env bash
# Installs the wheel for Windows Python under Wine, and runs these tests there: run.sh HOST_PYTHON [PYTEST ARGUMENTS]
# Needs Debian or Ubuntu on x86-64, and micromamba. All that it fetches or builds stays in .cache/windows.
set -euo pipefail
cd "$(dirname "$0")/../.."
host_python=$1
shift

CACHE=$PWD/.cache/windows
VERSION=3.12
TOOLS=(pip psutil "pytest<9" pytest-asyncio pytest-timeout)
# pip judges markers by the host, so it has to be told what only Windows needs.
WINDOWS_ONLY=(colorama win32-setctime)
export WINEPREFIX=$CACHE/wine WINEDEBUG=-all LC_ALL=C.UTF-8
# numpy needs a function that Wine's own C library lacks. The others would ask questions in a window.
export WINEDLLOVERRIDES="ucrtbase=n,b;mscoree,mshtml,winedbg.exe,winemenubuilder.exe=d"
export OPENBLAS_NUM_THREADS=1
unset DISPLAY WAYLAND_DISPLAY PYTHONPATH VIRTUAL_ENV
DRIVE=$WINEPREFIX/drive_c

need() {
    command -v "$1" >/dev/null && return
    echo "$1 is missing. Run: apt-get install --no-install-recommends ${*:2}" >&2
    exit 1
}

install_wine() {
    need wine wine wine64
    wineboot --init 2>/dev/null
    winecfg -v win10
}

install_python() {
    micromamba create --quiet --yes --prefix "$DRIVE/python" --platform win-64 -c conda-forge "python=$VERSION"
    # `platform` would ask WMI, through a function that Wine lacks. It does without.
    rm "$DRIVE/python/DLLs/_wmi.pyd"
    wine 'C:\python\python.exe' -m venv --without-pip 'C:\venv'
}

# Git for Windows is not in a package registry, so this is the same port, built from the distribution's source.
install_git() (
    need x86_64-w64-mingw32-gcc gcc-mingw-w64-x86-64-win32 libz-mingw-w64-dev
    rm -rf "$CACHE/git" && mkdir -p "$CACHE/git/lists/partial" "$DRIVE/git/bin" && cd "$CACHE/git"
    cat /etc/apt/sources.list.d/*.sources 2>/dev/null | sed 's/^Types:.*/Types: deb-src/' >git.sources || true
    sed -n 's/^deb /deb-src /p' /etc/apt/sources.list >git.list 2>/dev/null || true
    apt=(apt-get -qq -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$PWD" -o "Dir::Cache=$PWD")
    apt+=(-o "Dir::State::Lists=$PWD/lists")
    "${apt[@]}" update || true
    "${apt[@]}" source --download-only git
    tar --extract --strip-components=1 --file git_*.orig.tar.*z
    # The source spells these headers as only a disk that ignores case would find them.
    for header in NTSecAPI.h Psapi.h tlHelp32.h; do echo "#include <${header,,}>" >$header; done
    make --silent --jobs "$(nproc)" git.exe uname_S=MINGW uname_R=3 MSYSTEM=MINGW64 \
        CC=x86_64-w64-mingw32-gcc AR=x86_64-w64-mingw32-ar RC="x86_64-w64-mingw32-windres -O coff" \
        NO_CURL=1 NO_OPENSSL=1 NO_GETTEXT=1 NO_ICONV=1 NO_EXPAT=1 USE_LIBPCRE= USE_NED_ALLOCATOR= \
        COMPUTE_HEADER_DEPENDENCIES=no CFLAGS="-O0 -w -pipe" LDFLAGS=-static
    cp git.exe "$DRIVE/git/bin"
)

# Extensions that are written in Rust take their random numbers from a library that Wine 8 lacks.
install_random() {
    x86_64-w64-mingw32-gcc -shared -x c -o "$DRIVE/python/bcryptprimitives.dll" - <<<'
        unsigned char SystemFunction036(void *, unsigned long);
        __declspec(dllexport) int ProcessPrng(void *into, unsigned long long size) { return SystemFunction036(into, size); }'
}

install_dependencies() {
    "${pip[@]}" install --upgrade --no-compile --target "$DRIVE/venv/Lib/site-packages" --only-binary :all: \
        --platform win_amd64 --python-version $VERSION --constraint constraints.txt \
        "$CACHE"/wheel/*.whl "${TOOLS[@]}" "${WINDOWS_ONLY[@]}"
}

# Runs a step unless it has been done, for the same key.
once() {
    [ "$(cat "$CACHE/$1.done" 2>/dev/null)" = "done ${2:-}" ] && return
    echo "== $1"
    "install_$1"
    echo "done ${2:-}" >"$CACHE/$1.done"
}

pip=("$host_python" -m pip --quiet --disable-pip-version-check)
mkdir -p "$CACHE"
# This ends the programs of our own Wine folder only.
trap 'wineserver --kill 2>/dev/null || true' EXIT
once wine
# Kept running between the steps, and holding none of their pipes.
{ wineserver --persistent || true; wine cmd /c exit; } </dev/null >/dev/null 2>&1
once python
once git
once random
rm -rf "$CACHE/wheel"
"${pip[@]}" wheel --no-deps --wheel-dir "$CACHE/wheel" .
once dependencies "$(cksum <constraints.txt)"
CTXDECK_HOME=$PWD/.cache "$host_python" -m ctxdeck.app.main warmup

export WINEPATH='C:\git\bin;C:\python;C:\python\Library\bin'
python=(wine 'C:\venv\Scripts\python.exe')
# Windows' own pip makes ctxdeck.exe, and checks that nothing which Windows needs is missing.
rm -rf "$DRIVE"/venv/Lib/site-packages/ctxdeck{,-*}
"${python[@]}" -m pip install --quiet --disable-pip-version-check --no-index --no-warn-script-location \
    "Z:$(echo "$CACHE"/wheel/*.whl)" </dev/null 2>&1 | cat
"${python[@]}" -m pytest -p no:cacheprovider --timeout 600 --confcutdir tests/windows tests/windows "$@" </dev/null 2>&1 | cat

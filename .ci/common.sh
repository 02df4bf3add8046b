# shellcheck shell=sh disable=SC2034
# What the scripts in this folder share. They all work from the top of the checkout.
set -eu
cd -- "$(dirname -- "$0")/.."

cache=${XDG_CACHE_HOME:-$HOME/.cache}/sceneloom
mkdir -p "$cache"

# Two Vulkan drivers, as `.ci/debian` has them.
lavapipe=/usr/share/vulkan/icd.d/lvp_icd.json
swiftshader=/opt/usr/lib/chromium/vk_swiftshader_icd.json

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

# need PACKAGE...: installs those of the system's packages that are missing.
need() {
    dpkg --status "$@" >/dev/null 2>&1 && return
    as_root apt-get update
    as_root apt-get install --yes "$@"
}

# once FOLDER VERSION COMMAND...: has COMMAND fill an empty FOLDER, unless it has for this VERSION.
once() {
    folder=$1 version=$2
    shift 2
    [ "$(cat "$folder.version" 2>/dev/null)" = "$version" ] && [ -d "$folder" ] && return
    rm -f "$folder.version"
    rm -rf "$folder" 2>/dev/null || as_root rm -rf "$folder"
    mkdir -p "$folder"
    ("$@") >&2
    echo "$version" >"$folder.version"
}

# step TITLE COMMAND...: runs COMMAND, and says how long it took.
step() {
    echo "== $1" >&2
    set -- "$(date +%s)" "$@"
    (
        shift 2
        "$@"
    )
    echo "== $2: $(($(date +%s) - $1)) s" >&2
}

tools=$cache/python-tools
python_tools() { once "$tools" "$(cat .ci/requirements.txt)" install_python_tools; }
install_python_tools() {
    python3 -m venv "$tools"
    "$tools/bin/pip" install --quiet --requirement .ci/requirements.txt
}

# Any integration test brings target/debug/sceneloom with it, from the same build as `./dev test`.
build_program() { ./dev test --no-run --test kernels; }

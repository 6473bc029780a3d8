#!/bin/bash
# What each page's shell begins with. The pages' hidden tests may use all of it.
set -euo pipefail

PATH=$PWD:$TOOLS/openapi-python/bin:$TOOLS/python/bin:$PATH
background=()

stop_background() {
    for group in "${background[@]}"; do kill -- "-$group" 2>/dev/null || true; done
    wait
    background=()
}
trap stop_background EXIT

in_background() {
    # Job control gives it a process group, so that all of it can be stopped.
    set -m
    (set +m && eval "$1") &
    set +m
    background+=("$!")
}

still_running() {
    for group in "${background[@]}"; do kill -0 "$group"; done
}

# program NAME SCRIPT: stands in for one of the reader's own programs.
program() {
    printf '#!/bin/sh\n%s\n' "$2" >"$1"
    chmod +x "$1"
}

eventually() {
    for _ in {1..600}; do
        ! "$@" || return 0
        sleep 0.1
    done
    echo "gave up on: $*" && return 1
}

# looks_like EXPECTED ACTUAL: spacing does not count, and ... stands for anything.
looks_like() {
    local expected actual
    expected=$(printf %q "$(tr -d '[:space:]' <<<"$1")")
    actual=$(tr -d '[:space:]' <<<"$2")
    # shellcheck disable=SC2053 # It is a pattern.
    [[ $actual == ${expected//.../*} ]] || { printf 'expected:\n%s\ngot:\n%s\n' "$1" "$2" && return 1; }
}

# in_browser MODULE: runs it in Chromium, on the server's origin, until the page's shell ends.
in_browser() {
    export NODE_PATH=$TOOLS/browser/node_modules
    local input
    input=$(jq -cn --arg url "$URL" --rawfile code "$1" '{$url, $code}')
    in_background "node '$ROOT/crates/testkit/browser/harness.js' '$HELPERS/snippet.js' run <<<${input@Q}"
}

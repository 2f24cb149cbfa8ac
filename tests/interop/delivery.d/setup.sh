# shellcheck shell=bash
# What the checks of formats, forges, set-ups and agents share.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../.." && pwd)
PRISM=$(realpath "${PRISM:-$root/target/debug/prism}")
PRISM_TOOLS=$(realpath -m "${PRISM_TOOLS:-$root/target/tools}")
export PRISM PRISM_TOOLS

# check NAME PACKAGE...: runs NAME.py in an environment of its own that holds the packages.
check() {
    local name=$1 venv=$PRISM_TOOLS/$1
    shift
    if [[ $(cat "$venv/packages" 2>/dev/null) != "$*" ]]; then
        python3 -m venv --clear --without-pip "$venv"
        python3 -m pip --python "$venv/bin/python" install --quiet --no-compile "$@"
        echo "$*" >"$venv/packages"
    fi
    PATH=$PATH:$venv/bin "$venv/bin/python" "$root/tests/interop/delivery.d/$name.py"
}

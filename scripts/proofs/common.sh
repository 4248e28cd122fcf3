# Sourced by the proofs. They test a clone of what is committed, and keep downloads in $kept between runs.
# shellcheck shell=bash source=/dev/null disable=SC2154,SC2034
source "$(dirname "${BASH_SOURCE[0]}")/../environment.sh"

kept=${EDGEWATCH_PROOFS:-${XDG_CACHE_HOME:-$HOME/.cache}/edgewatch-proofs}
mkdir -p "$kept"
work=$(mktemp -d "$kept/run.XXXXXX")
trap 'rm -rf "$work"' EXIT
clone=$work/clone
git clone --quiet "$root" "$clone"

export PATH=$PATH:$kept/tools/bin
if ! command -v uv >/dev/null; then
    "$(project_python)" -m venv "$kept/tools"
    "$kept/tools/bin/pip" install --quiet --disable-pip-version-check uv
fi

fail() { echo "FAILED: $*" >&2 && exit 1; }

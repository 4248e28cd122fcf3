# Sourced by the other scripts: sets up .venv and any Debian packages, and does nothing when they are current.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv

debian_packages() {
    local missing=() as_root=() package
    for package in "$@"; do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    echo "Installing ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

python_environment() {
    local lock=$root/packaging/$1 stamp=$venv/installed-$1 wanted
    wanted=$(cat "$lock" "$root/pyproject.toml" | sha256sum)
    if [ "$(cat "$stamp" 2>/dev/null)" != "$wanted" ]; then
        python3 -c 'import ensurepip' 2>/dev/null || debian_packages python3 python3-venv
        echo "Installing the Python dependencies into $venv" >&2
        [ -x "$venv/bin/pip" ] || python3 -m venv "$venv"
        "$venv/bin/pip" install --quiet --disable-pip-version-check --requirement "$lock" >&2
        "$venv/bin/pip" install --quiet --disable-pip-version-check --no-deps --editable "$root" >&2
        echo "$wanted" >"$stamp"
    fi
    export PATH=$venv/bin:$PATH
}

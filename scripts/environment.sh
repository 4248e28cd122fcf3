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

on_raspberry_pi() { grep -qs 'Raspberry Pi' /proc/device-tree/model; }

create_venv() {
    local python=python3 sharing=()
    if on_raspberry_pi; then
        # The camera library comes only from apt, so the environment must see the system's packages.
        debian_packages python3-picamera2 || echo "Going on for USB and network cameras only" >&2
        python=/usr/bin/python3 sharing=(--system-site-packages)
    fi
    "$python" -c 'import ensurepip' 2>/dev/null || debian_packages python3 python3-venv
    "$python" -m venv "${sharing[@]}" "$venv"
}

locked() {
    if on_raspberry_pi; then
        grep -Ev '^(numpy|opencv|contourpy|matplotlib|ml-dtypes|onnx)' "$1"
        "$root/packaging/pins" | grep -E '^(numpy|opencv)'
        grep -Eo '^(matplotlib|onnx)' "$1" | uniq || true
    else
        cat "$1"
    fi
}

python_environment() {
    local lock=$root/packaging/$1 stamp=$venv/installed-$1 wanted
    wanted=$(cat "$lock" "$root/pyproject.toml" | sha256sum)
    if [ "$(cat "$stamp" 2>/dev/null)" != "$wanted" ]; then
        [ -x "$venv/bin/pip" ] || create_venv
        echo "Installing the Python dependencies into $venv" >&2
        "$venv/bin/pip" install --quiet --disable-pip-version-check --requirement <(locked "$lock") >&2
        "$venv/bin/pip" install --quiet --disable-pip-version-check --no-deps --editable "$root" >&2
        echo "$wanted" >"$stamp"
    fi
    export PATH=$venv/bin:$PATH
}

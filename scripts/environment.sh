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

# Print the path of a Python such as 3.10, from the PATH or from pyenv, whichever version pyenv has chosen.
installed_python() { PYENV_VERSION=$1 "python$1" -c 'import sys; print(sys.executable)' 2>/dev/null; }

# As installed_python, or else conda-forge's, which is kept in the folder $2.
needed_python() {
    installed_python "$1" && return
    if [ ! -x "$2/bin/python$1" ]; then
        command -v micromamba >/dev/null || { echo "Install Python $1, or micromamba" >&2 && return 1; }
        micromamba create --quiet --yes --prefix "$2" --override-channels --channel conda-forge "python=$1" >&2 || return
    fi
    echo "$2/bin/python$1"
}

# That of .python-version, or else any that will do. A Pi's camera library needs the system's.
project_python() {
    local python
    if ! on_raspberry_pi; then
        installed_python "$(cat "$root/.python-version")" && return
        # pyenv's python3 fails while the version that this folder names is missing.
        for python in python3 "$venv/bin/python"; do
            "$python" -c 'import sys; assert sys.version_info >= (3, 10); print(sys._base_executable)' 2>/dev/null && return
        done
    fi
    [ -x /usr/bin/python3 ] || debian_packages python3
    echo /usr/bin/python3
}

minor_version() { "$1" -c 'import sys; print(sys.version_info[:2])' 2>/dev/null; }

create_venv() {
    local sharing=()
    if on_raspberry_pi; then
        # The camera library comes only from apt, so the environment must see the system's packages.
        debian_packages python3-picamera2 || echo "Going on for USB and network cameras only" >&2
        sharing=(--system-site-packages)
    fi
    "$1" -c 'import ensurepip' 2>/dev/null || debian_packages python3-venv
    "$1" -m venv --clear "${sharing[@]}" "$venv"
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
    local lock=$root/packaging/$1 stamp=$venv/installed-$1 python wanted
    python=$(project_python)
    if [ ! -x "$venv/bin/pip" ] || [ "$(minor_version "$venv/bin/python")" != "$(minor_version "$python")" ]; then
        create_venv "$python"
    fi
    wanted=$(cat "$lock" "$root/pyproject.toml" | sha256sum)
    if [ "$(cat "$stamp" 2>/dev/null)" != "$wanted" ]; then
        echo "Installing the Python dependencies into $venv" >&2
        "$venv/bin/pip" install --quiet --disable-pip-version-check --requirement <(locked "$lock") >&2
        "$venv/bin/pip" install --quiet --disable-pip-version-check --no-deps --editable "$root" >&2
        echo "$wanted" >"$stamp"
    fi
    export PATH=$venv/bin:$PATH
}

# shellcheck shell=bash
# Sourced by every verb, which runs at the top of the checkout: the installer and the builds.
set -euo pipefail

say() {
    printf 'dev: %s\n' "$*" >&2
}

die() {
    say "$*"
    exit 1
}

# Tests run in other folders than this one.
if [[ ${QUERN_TEST_VECTORS:-} ]]; then
    [[ -f $QUERN_TEST_VECTORS ]] || die "QUERN_TEST_VECTORS is $QUERN_TEST_VECTORS, which is no file"
    QUERN_TEST_VECTORS=$(realpath "$QUERN_TEST_VECTORS")
fi

# need PACKAGE...: installs those of these Debian or Ubuntu packages that are missing.
need() {
    if ! command -v apt-get >/dev/null; then
        say "no apt-get here; counting on this system's equivalents of: $*"
        return
    fi
    local package missing=() sudo=()
    for package; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "no sudo here; as root, run: apt-get install ${missing[*]}"
        sudo=(sudo)
    fi
    say "installing ${missing[*]}${sudo[*]:+ (through sudo)}"
    local apt=("${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    # An unrelated source that is down must not stop the installation.
    "${apt[@]}" update >&2 || say "some package lists could not be updated"
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# What the library, the command, the tests and the examples are built from.
need_build_packages() {
    need gcc g++ libc6-dev meson ninja-build pkg-config libhwloc-dev libcriterion-dev \
        libdlpack-dev libpng-dev libjpeg-dev libwebp-dev libexif-dev zlib1g-dev
}

need_clang() {
    need clang libomp-dev libclang-rt-dev
}

# need_python FOLDER REQUIREMENTS: a virtual environment that holds what the file pins.
need_python() {
    cmp -s "$2" "$1/requirements.txt" && return
    need python3-venv
    say "installing the packages of $2 into $1"
    /usr/bin/python3 -m venv --clear "$1"
    "$1/bin/pip" install --quiet --disable-pip-version-check --requirement "$2"
    cp "$2" "$1/requirements.txt"
}

# quietly COMMAND...: shows the output only if the command fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        printf '%s\n' "$output" >&2
        return 1
    }
}

# configure FOLDER [MESON OPTION...]: sets a build up, or adds these options to those that it has.
configure() {
    local again=()
    [[ -f $1/build.ninja ]] && again=(--reconfigure)
    quietly meson setup "${again[@]}" "$@"
}

# build_main [MESON OPTION...]: the release build in build/, with the command and the tests.
# shellcheck disable=SC2120
build_main() {
    need_build_packages
    configure build -Dtests=enabled -Dtools=enabled "$@"
    ninja -C build
}

# build_command: the same build, but only as far as build/tools/quern/quern.
build_command() {
    need_build_packages
    configure build -Dtools=enabled
    say "building"
    quietly ninja -C build tools/quern/quern
}

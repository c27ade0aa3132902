# shellcheck shell=bash
# Sourced by the verbs that build ONNX Runtime's provider, after common.sh. Neither Debian 12 nor
# PyPI has its headers.

# The oldest release that the provider supports.
onnxruntime_package='onnxruntime-cpp=1.24.2=*cpu'

install_onnxruntime() {
    command -v micromamba >/dev/null || return
    say "installing $onnxruntime_package from conda-forge into $1"
    rm -rf "$1"
    quietly micromamba create --yes --prefix "$1" --override-channels --channel conda-forge \
        "$onnxruntime_package" && echo "$onnxruntime_package" >"$1/installed"
}

# Sets onnxruntime_options for Meson, from $ONNXRUNTIME_PREFIX or else from conda-forge. Where
# neither has the headers, it fails, and the options leave the provider out.
# shellcheck disable=SC2034
find_onnxruntime() {
    local prefix=${ONNXRUNTIME_PREFIX:-build/onnxruntime}
    prefix=$(realpath -m "$prefix")
    onnxruntime_options=(-Donnxruntime=enabled "-Donnxruntime_prefix=$prefix")
    if [[ ${ONNXRUNTIME_PREFIX:-} ]] || grep -qsxF "$onnxruntime_package" "$prefix/installed" ||
        install_onnxruntime "$prefix"; then
        return
    fi
    onnxruntime_options=(-Donnxruntime=disabled)
    say "no headers of ONNX Runtime: install micromamba, or set ONNXRUNTIME_PREFIX to the" \
        "unpacked archive of a release from 1.24 on"
    return 1
}

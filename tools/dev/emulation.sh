# shellcheck shell=bash
# Sourced by the verbs that run the suite "kernels" on CPUs that this machine does not have.
# They take [--filter CRITERION_PATTERN] [TEST...], where TEST is a name from `meson test --list`.
. tools/dev/common.sh

if [[ ${1:-} == --filter ]]; then
    export CRITERION_TEST_PATTERN=${2:?--filter needs a pattern, such as \'unfold/*\'}
    shift 2
fi
chosen_tests=("$@")

# kernel_tests BUILD JQ_FILTER: applies the filter to Meson's record of each test that is to run.
kernel_tests() {
    meson introspect --tests "$1" | jq --raw-output '
        $ARGS.positional as $chosen
        | map(select(.suite | index("quern:kernels")))
        | if $chosen - map(.name) != [] then
              error("the suite kernels has only these tests: \(map(.name) | join(", "))")
          else .[] end
        | select($chosen == [] or (.name | IN($chosen[], "dispatch")))
        | '"$2" --args "${chosen_tests[@]}"
}

# build_kernel_tests BUILD
build_kernel_tests() {
    need jq
    kernel_tests "$1" '.cmd[0]' | xargs -r -d '\n' realpath -m --relative-to "$1" |
        xargs -r -d '\n' ninja -C "$1"
}

build_native_kernel_tests() {
    [[ $(uname -m) == x86_64 ]] || die "this verb tests the x86-64 build, on an x86-64 machine"
    need_build_packages
    configure build -Dtests=enabled
    build_kernel_tests build
}

# run_kernel_tests BUILD TIER [MESON TEST OPTION...]: fails unless TIER is the one selected.
run_kernel_tests() {
    local names
    mapfile -t names < <(kernel_tests "$1" .name)
    QUERN_TEST_TIER=$2 meson test -C "$1" --no-rebuild --print-errorlogs --suite kernels \
        --timeout-multiplier 20 "${@:3}" "${names[@]}"
}

# run_under_qemu EMULATOR BUILD TIER [MESON TEST OPTION...]; see tests/support/emulator.c.
run_under_qemu() {
    QUERN_QEMU=$(command -v "$1") QUERN_TEST_EMULATED=1 run_kernel_tests "${@:2}"
}

# open_archive ARCHITECTURE: sets apt_options to a private view of the package archive, in the
# folder $archive, from which packages are unpacked and never installed. Installing those of
# another architecture would remove the host's Criterion.
open_archive() {
    archive=$PWD/build/archive-$1
    mkdir -p "$archive"/{lists,archives}/partial
    : >"$archive/status"
    apt_options=(-o "APT::Architecture=$1" -o "APT::Architectures::=$1" -o "Dir::Cache=$archive"
        -o "Dir::State::Lists=$archive/lists" -o "Dir::State::status=$archive/status")
    quietly apt-get "${apt_options[@]}" update || say "some package lists could not be updated"
}

# unpack_sysroot FOLDER ARCHITECTURE PACKAGE...
unpack_sysroot() {
    [[ -d $1 ]] && return
    say "unpacking ${*:3} for $2 into $1"
    open_archive "$2"
    quietly apt-get "${apt_options[@]}" install -y --download-only --no-install-recommends "${@:3}"
    local package
    for package in "$archive"/archives/{lib,zlib,linux-libc}*.deb; do
        [[ ! -f $package ]] || dpkg -x "$package" "$archive/root"
    done
    mv "$archive/root" "$1"
    rm -r "$archive"
}

# configure_cross BUILD TRIPLE CPU_FAMILY EMULATOR SYSROOT [MESON OPTION...]
configure_cross() {
    cat >"$1.ini" <<END
[binaries]
c = '$2-gcc'
ar = '$2-ar'
strip = '$2-strip'
pkgconfig = 'pkg-config'
exe_wrapper = '$4'

[host_machine]
system = 'linux'
cpu_family = '$3'
cpu = '$3'
endian = 'little'

[properties]
sys_root = '$5'
pkg_config_libdir = '$5/usr/lib/$2/pkgconfig'

[built-in options]
c_args = ['--sysroot=$5']
c_link_args = ['--sysroot=$5']
END
    export QEMU_LD_PREFIX=$5
    configure "$1" --cross-file "$1.ini" -Dauto_features=disabled -Dwerror=true "${@:6}"
}

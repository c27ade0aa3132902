# shellcheck shell=bash
# Builds for other architectures, from Debian's packages. Sourced after common.sh.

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
    # Absolute links would lead out of the sysroot.
    find "$archive/root" -lname '/*' -printf "$archive/root%l\0%p\0" | xargs -0 -r -n 2 ln -sfrT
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

configure_aarch64() {
    need gcc meson ninja-build pkg-config gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
    local sysroot=$PWD/build/aarch64-sysroot
    unpack_sysroot "$sysroot" arm64 libc6-dev libgomp1 libhwloc-dev libcriterion-dev
    configure_cross build/aarch64 aarch64-linux-gnu aarch64 qemu-aarch64 "$sysroot" -Dtests=enabled
}

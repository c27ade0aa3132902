# shellcheck shell=bash
# Boots Linux under Bochs, the one emulator that executes AVX-512, to run programs of build/.
# Sourced after cross.sh; run_under_bochs needs emulation.sh too.

bochs=build/bochs

unpack_linux() {
    [[ -f $bochs/vmlinuz ]] && return
    say "unpacking Debian's cloud kernel into $bochs"
    open_archive amd64
    local image
    # shellcheck disable=SC2154 # open_archive sets apt_options and archive
    image=$(apt-cache "${apt_options[@]}" depends linux-image-cloud-amd64 |
        awk '$1 == "Depends:" { print $2 }')
    # shellcheck disable=SC2154
    (cd "$archive" && quietly apt-get "${apt_options[@]}" download "$image")
    dpkg --fsys-tarfile "$archive"/*.deb | tar -x -C "$archive" --wildcards './boot/vmlinuz-*'
    mv "$archive"/boot/vmlinuz-* "$bochs/vmlinuz"
    rm -r "$archive"
}

prepare_bochs() {
    need bochs bochs-term bochsbios vgabios isolinux syslinux-common xorriso cpio busybox-static
    mkdir -p "$bochs"
    unpack_linux
}

# guest_init <SCRIPT: the guest's only program.
guest_init() {
    cat <<END
#!/bin/busybox sh
/bin/busybox --install -s /bin
mkdir -p /proc /sys /dev /tmp
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mkdir /dev/shm
$(cat)
sleep 1 # for the serial port to drain
poweroff -f
END
}

# pack_initrd FOLDER FILE... <SCRIPT: the files and their libraries, at the paths that they have here.
pack_initrd() {
    local root=$1/root file
    mkdir -p "$root/bin"
    cp /bin/busybox "$root/bin"
    guest_init >"$root/init"
    chmod +x "$root/init"
    for file in "${@:2}"; do
        echo "$file"
        { ldd "$file" 2>/dev/null || true; } | sed -nE 's|^\t([^/]* => )?(/.*) \(0x.*|\2|p'
    done | sort -u | xargs -d '\n' cp --parents --dereference --target-directory "$root"
    (cd "$root" && find . | cpio --quiet -o -H newc) >"$1/iso/initrd"
}

# pack_iso FOLDER
pack_iso() {
    cp "$bochs/vmlinuz" "$1/iso"
    cp /usr/lib/ISOLINUX/isolinux.bin /usr/lib/syslinux/modules/bios/ldlinux.c32 "$1/iso/isolinux"
    # Bochs misreports the saved state of the first three features, and Linux would then turn AVX-512
    # off without a word. With the last, its Ice Lake hangs at boot.
    cat >"$1/iso/isolinux/isolinux.cfg" <<END
default linux
label linux
kernel /vmlinuz
append initrd=/initrd console=ttyS0,115200 quiet mitigations=off clearcpuid=xsaves,xsavec,pku,fsrm
END
    quietly xorriso -as mkisofs -o "$1/boot.iso" -b isolinux/isolinux.bin -c isolinux/boot.cat \
        -no-emul-boot -boot-load-size 4 -boot-info-table "$1/iso"
}

# boot FOLDER MODEL
boot() (
    cd "$1" || exit
    cat >bochsrc <<END
megs: 512
cpu: model=$2, ips=200000000
romimage: file=/usr/share/bochs/BIOS-bochs-latest
vgaromimage: file=/usr/share/vgabios/vgabios.bin
display_library: term
ata0-master: type=cdrom, path=boot.iso, status=inserted
boot: cdrom
com1: enabled=1, mode=file, dev=console.txt
clock: sync=none
speaker: enabled=0
sound: driver=dummy
panic: action=fatal
END
    echo continue >debugger.txt # Debian's build starts in its debugger
    # Bochs exits with 1 even after a clean shutdown: the verdict is on the console.
    TERM=vt100 timeout --foreground --signal KILL 2400 bochs-bin -q -f bochsrc -rc debugger.txt \
        </dev/null >bochs.log 2>&1 || true
)

# run_guest FOLDER MODEL FILE... <SCRIPT: leaves what the script prints in FOLDER/console.txt.
run_guest() {
    rm -rf "$1"
    mkdir -p "$1/iso/isolinux"
    pack_initrd "$1" "${@:3}"
    pack_iso "$1"
    boot "$1" "$2"
}

# run_under_bochs TIER MODEL: fails unless every test passes and TIER is the one selected.
run_under_bochs() {
    local folder=$bochs/$1 programs vectors=${QUERN_TEST_VECTORS:-$PWD/tests/resample/vectors.tsv}
    mapfile -t programs < <(kernel_tests build '.cmd[0]')
    # glibc opens libgcc when a thread calls pthread_exit, as OpenMP's do.
    run_guest "$folder" "$2" "$vectors" "${programs[@]}" /usr/lib/x86_64-linux-gnu/libgcc_s.so.1 <<END
export QUERN_TEST_TIER=$1 QUERN_TEST_EMULATED=1 QUERN_TEST_VECTORS=${vectors@Q}
${CRITERION_TEST_PATTERN:+export CRITERION_TEST_PATTERN=${CRITERION_TEST_PATTERN@Q}}
verdict=passed
run() {
    echo "--- \$1"
    shift
    env "\$@" --color=never || verdict=failed
}
$(kernel_tests build '"run " + ([.name] + (.env | to_entries | map("\(.key)=\(.value)")) + .cmd | @sh)')
echo "tier $1: \$verdict"
END
    tr -d '\r' <"$folder/console.txt" | sed -n '/^--- /,/^tier /p'
    grep -q "^tier $1: " "$folder/console.txt" || die "the guest did not finish; see $folder"
    grep -q "^tier $1: passed" "$folder/console.txt"
}

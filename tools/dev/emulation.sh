# shellcheck shell=bash
# Sourced by the verbs that run the suite "kernels" on CPUs that this machine does not have.
# They take [--filter CRITERION_PATTERN] [TEST...], where TEST is a name from `meson test --list`.
. tools/dev/common.sh
. tools/dev/cross.sh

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

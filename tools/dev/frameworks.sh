# shellcheck shell=bash
# Sourced by the verbs that use real frameworks. Leaves them in the Python environment $packages.

packages=$PWD/build/python-tests
requirements=tests/python/requirements.txt

# uv, because pip takes minutes to unpack PyTorch.
install_packages() {
    quietly build/wheel-tools/bin/uv pip install --native-tls --python "$packages/bin/python" "$@"
}

need_python build/wheel-tools tools/dev/wheel-tools.txt
if ! cmp -s "$requirements" "$packages/requirements.txt"; then
    say "installing the packages of $requirements into $packages"
    /usr/bin/python3 -m venv --clear --without-pip "$packages"
    install_packages --requirement "$requirements"
    cp "$requirements" "$packages"
fi
unset PYTHONPATH

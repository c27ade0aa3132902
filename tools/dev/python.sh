# shellcheck shell=bash
# Sourced by the verbs that use the wheel with real frameworks. Leaves both, up to date, in the
# Python environment $packages.

packages=$PWD/build/python-tests
requirements=tests/python/requirements.txt

# uv, because pip takes minutes to unpack PyTorch.
install_packages() {
    quietly build/wheel-tools/bin/uv pip install --native-tls --python "$packages/bin/python" "$@"
}

wheel=(build/wheel/*.whl)
if [[ ! -f ${wheel[0]} || $(find include lib python meson.build pyproject.toml -type f \
    -newer "${wheel[0]}" -not -name '*.pyc') ]]; then
    tools/dev/wheel
    wheel=(build/wheel/*.whl)
fi
if ! cmp -s "$requirements" "$packages/requirements.txt"; then
    say "installing the packages of $requirements into $packages"
    /usr/bin/python3 -m venv --clear --without-pip "$packages"
    install_packages --requirement "$requirements"
    cp "$requirements" "$packages"
fi
install_packages --reinstall --no-deps "${wheel[0]}"
unset PYTHONPATH

# shellcheck shell=bash
# Sourced by the verbs that use the wheel with real frameworks. Leaves both, up to date, in the
# Python environment $packages.

wheel=(build/wheel/*.whl)
if [[ ! -f ${wheel[0]} || $(find include integrations/onnxruntime lib python meson.build \
    pyproject.toml -type f -newer "${wheel[0]}" -not -name '*.pyc') ]]; then
    tools/dev/wheel
    wheel=(build/wheel/*.whl)
fi
. tools/dev/frameworks.sh
install_packages --reinstall --no-deps "${wheel[0]}"

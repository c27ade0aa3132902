# shellcheck shell=bash
# Sourced by the verbs that run Triton. Leaves a server with Quern's backend and Python's in the
# environment build/triton/server, which has its own numpy, and borrows the rest from $packages.
. tools/dev/frameworks.sh

server=build/triton/server
server_requirements=tests/triton/requirements.txt
python_version=$("$packages/bin/python" -c 'import sys; print("%d.%d" % sys.version_info[:2])')
site=lib/python$python_version/site-packages
triton=$server/$site/pytriton/tritonserver

[[ $(uname -m) == x86_64 ]] || die "the server that these verbs install is for x86-64"
tools/dev/triton
need python3-dev # the Python backend loads libpython
if ! cmp -s "$server_requirements" "$server/requirements.txt"; then
    say "installing the packages of $server_requirements into $server"
    "$packages/bin/python" -m venv --clear --without-pip "$server"
    packages=$server install_packages --no-deps --requirement "$server_requirements"
    echo "import site; site.addsitedir('$packages/$site')" >"$server/$site/frameworks.pth"
    cp "$triton/python_backend_stubs/$python_version"/* "$triton/backends/python"
    cp "$server_requirements" "$server"
fi
rm -rf "$triton/backends/quern"
cp -r build/triton/quern "$triton/backends"

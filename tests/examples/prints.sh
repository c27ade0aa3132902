#!/usr/bin/env bash
# prints.sh EXPECTED COMMAND...: the command succeeds, and prints just what the file holds.
set -euo pipefail
"${@:2}" | diff -u "$1" -

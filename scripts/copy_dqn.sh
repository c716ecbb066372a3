#!/usr/bin/env bash
# copy_dqn.sh BINARY RUNTIME PREFIX [TAR OPTION...]: fills PREFIX/bin/dqn and PREFIX/lib/dqn.
# An older installation stays whole until the new one has been copied.
set -euo pipefail
binary=$1 runtime=$2 prefix=${3/#\~\//$HOME/}
shift 3

fresh=$prefix/lib/dqn.partial
rm -rf "$fresh"
mkdir -p "$fresh" "$prefix/bin"
tar -C "$runtime" -c --exclude=./downloads --exclude=./lock "$@" . |
  tar -C "$fresh" -x --no-same-owner
# A researcher's own program is built from the source. An archive's runtime has it already.
if [ ! -d "$fresh/src" ]; then
  mkdir "$fresh/src"
  (cd "$(dirname "$0")/.." && tar -c --exclude='*_test.go' --exclude=testdata go.mod go.sum LICENSE \
    examples/main.go experiments/*.go \
    agent cli envwrap internal learner levelsampler logging nn normalize replay setting tensor) |
    tar -C "$fresh/src" -x --no-same-owner
fi
install -m 755 "$binary" "$prefix/bin/dqn.partial"
rm -rf "$prefix/lib/dqn"
mv "$fresh" "$prefix/lib/dqn"
mv "$prefix/bin/dqn.partial" "$prefix/bin/dqn"

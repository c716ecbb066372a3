#!/usr/bin/env bash
# copy_dqn.sh BINARY RUNTIME PREFIX [TAR OPTION...]: fills PREFIX/bin/dqn, PREFIX/lib/dqn and PREFIX/share/dqn.
# An older installation stays whole until the new one has been copied.
set -euo pipefail
binary=$1 runtime=$2 prefix=${3/#\~\//$HOME/}
shift 3

fresh=$prefix/lib/dqn.partial
rm -rf "$fresh"
mkdir -p "$fresh" "$prefix/bin" "$prefix/share"
tar -C "$runtime" -c --exclude=./downloads --exclude=./lock "$@" . |
  tar -C "$fresh" -x --no-same-owner
# A researcher's own program is built from the source. The manual and all that it names keep their
# places beside that, so its paths and links hold. An archive's runtime has all this already.
if [ ! -d "$fresh/src" ]; then
  mkdir "$fresh/src"
  (cd "$(dirname "$0")/.." && tar -c --exclude='*_test.go' --exclude=testdata --exclude=__pycache__ \
    go.mod go.sum LICENSE README.md CHANGELOG.md docs examples/main.go experiments scripts \
    agent cli envwrap internal learner levelsampler logging nn normalize replay setting tensor) |
    tar -C "$fresh/src" -x --no-same-owner
fi
install -m 755 "$binary" "$prefix/bin/dqn.partial"
rm -rf "$prefix/lib/dqn"
mv "$fresh" "$prefix/lib/dqn"
mv "$prefix/bin/dqn.partial" "$prefix/bin/dqn"
ln -sfT ../lib/dqn/src "$prefix/share/dqn"

#!/usr/bin/env bash
# install.sh [PREFIX]: installs the archive that this script comes in, by default under ~/.local.
#
# Procgen on the CPU needs nothing more. With Python and a network this then adds Atari and
# Gymnasium, and the CUDA libraries where there is an NVIDIA driver or CUDA=1.
set -euo pipefail
here=$(dirname "$0") prefix=${1:-$HOME/.local} python=${PYTHON:-python3}

"$here/scripts/copy_dqn.sh" "$here/bin/dqn" "$here/lib/dqn" "$prefix"
echo "dqn: installed as $prefix/bin/dqn, with its manual in $prefix/share/dqn" >&2
if ! command -v "$python" >/dev/null || ! "$python" -B "$here/scripts/provision.py" --prebuilt --cuda "${CUDA:-auto}" "$prefix/lib/dqn"; then
  echo "dqn: Atari, Gymnasium and CUDA were not added; they need Python with pip, and a network" >&2
fi
echo "dqn: \`$prefix/bin/dqn doctor\` checks the installation" >&2

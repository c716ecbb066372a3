#!/usr/bin/env bash
# Runs the GPU tests that `make prebuilt` built, side by side, each in its package's folder.
set -euo pipefail
cd "$(dirname "$0")/.."

running=()
for binary in "$PWD"/bin/*.test; do
  folder=internal/agents/$(basename "$binary" .test)
  [ -d "$folder" ] || folder=.
  (cd "$folder" && "$binary" -test.v -test.run 'TestGPU|TestTenUpdates' >"$binary.log" 2>&1) &
  running+=($!)
done
failed=0
for job in "${running[@]}"; do wait "$job" || failed=1; done
tail -n +1 bin/*.test.log
exit $failed

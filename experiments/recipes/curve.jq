# One run's learning curve on a split, as lines of step and mean return:
#
#   jq -r --arg split test -f curve.jq RUN/metrics.jsonl
select(.type == "eval" and .trigger == "periodic" and .split == $split) | [.step, .return_mean] | @tsv

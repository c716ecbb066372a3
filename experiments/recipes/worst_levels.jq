# The ten training levels of one run with the lowest mean return, as lines of level, episodes and return:
#
#   jq -rn -f worst_levels.jq RUN/metrics.jsonl
#
# A level's rows are running totals, so only its last one counts.
reduce (inputs | select(.type == "level")) as $row ({}; .[$row.level | tostring] = $row)
| map(select(.return_mean != null))
| sort_by(.return_mean, .level)[:10][]
| [.level, .episodes, .return_mean]
| @tsv

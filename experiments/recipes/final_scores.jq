# Each run's final mean return on the test levels, beside one of its settings, as CSV:
#
#   jq -rn --arg setting multi-step -f final_scores.jq runs/study/*/metrics.jsonl
#
# A run that has not finished has no line. An extension begins with a config row, which puts the
# earlier final score aside.
reduce (inputs | select(.type == "config" or (.type == "eval" and .trigger == "final" and .split == "test"))) as $row
  ({}; if $row.type == "config" then .[$row.run] = {value: $row.settings[$setting]} else .[$row.run].final = $row end)
| [$setting, "env", "seed", "step", "return"],
  (map(select(.final) | [(.value | if type == "array" then join(",") else . end)] + (.final | [.env, .seed, .step, .return_mean]))
   | sort[])
| @csv

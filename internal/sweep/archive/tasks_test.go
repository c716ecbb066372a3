package archive

import (
	"strings"
	"testing"
)

func TestATaskHasOneNameThroughoutAnArchive(t *testing.T) {
	dir := t.TempDir()
	const name = `"gym:mazes:Maze-v0 num-levels=5 map=\"my maps/big\""`
	const settings = `{"env":"gym:CartPole-v1","stages":"[{\"steps\":9},{\"env\":\"gym:mazes:Maze-v0\",\"gym-args\":\"{\\\"map\\\":\\\"my maps/big\\\"}\",\"reset\":true}]"}`
	const config = `{"type":"config","env":"gym:CartPole-v1,gym:mazes:Maze-v0","settings":` + settings + `,"tasks":[{"name":` + name + `}],"stages":[{"tasks":[` + name + `]}]}` + "\n"
	put(t, dir+"/a/metrics.jsonl", config+`{"type":"eval","task":`+name+"}\n"+`{"type":"eval","task":"bigfish mode=hard levels=9#0123abcd eval-epsilon=0"}`+"\n")
	put(t, dir+"/a/summary.json", `{"tasks":{`+name+`:{}}}`)
	put(t, dir+"/a/evaluations/step-9-0123456789ab.jsonl", config)
	_, unpacked := pack(t, dir, Options{Anonymous: true, Keep: []string{"gym:CartPole-v1"}})
	all := contents(t, unpacked)
	for text, want := range map[string]int{
		`"gym:env-1 num-levels=5 word-1=\"withheld-1\""`:       6,
		`"gym:CartPole-v1,gym:env-1"`:                          2,
		`"bigfish mode=hard levels=9#0123abcd eval-epsilon=0"`: 1,
		`runs/a/evaluations/1.jsonl`:                           1,
		`[{\"steps\":9},{\"env\":\"gym:env-1\",\"gym-args\":\"{\\\"word-1\\\":\\\"withheld-1\\\"}\",\"reset\":true}]`: 2,
	} {
		if got := strings.Count(all, text); got != want {
			t.Errorf("%s is there %d times, want %d:\n%s", text, got, want, all)
		}
	}
}

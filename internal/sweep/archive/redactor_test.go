package archive

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/setting"
)

func redactJSON(r *redactor, text string) string {
	return string(r.appendJSON(nil, place{}, gjson.Parse(text)))
}

func TestWhatBecomesOfEachText(t *testing.T) {
	const same = ""
	for _, c := range []struct{ stored, plain, anonymous string }{
		{`{"name":"PPO with resets","layer":"trunk.stage1.conv2","return":1.50e0}`, same, same},
		{`{"env":"atari:pong","config":{"env":"gym:FrozenLake-v1","checkpoint-every":"15m0s","device":"cuda:1"}}`, same, same},
		{`{"config":{"gym-args":"{\"is_slippery\":false,\"map_name\":\"8x8\"}","env-wrappers":"TimeLimit(max_episode_steps=9)"}}`, same, same},
		{`{"config":{"env-reset-options":"{\"low\":{\"__python__\":\"(4, 5e-3)\"}}"}}`, same, same},
		{`{"repetition":"every level is the same episode","config":{"gym-args":"{\"g\":[1000000,0.1234567,65536]}"}}`, same, same},
		{
			`{"config":{"gym-args":"{\"g\":[77665544],\"key\":{\"sk-1\":1}}"}}`,
			`{"config":{"gym-args":"{\"g\":[\"withheld-1\"],\"key\":\"withheld-2\"}"}}`,
			`{"config":{"gym-args":"{\"g\":[\"withheld-1\"],\"word-1\":\"withheld-2\"}"}}`,
		},
		{`{"name":"ours by Ann","env":"gym:ann:Maze"}`, same, `{"name":"name-1","env":"gym:env-1"}`},
		{`{"name":"Adam 2","config":{"optimizer":"adam"}}`, same, `{"name":"name-1","config":{"optimizer":"adam"}}`},
		{`{"name":["10.1.2.3","2026-01-02","j.d","name-2"]}`, same, `{"name":["name-1","name-2","name-3","name-4"]}`},
		{`{"name":"ann@uni.edu"}`, `{"name":"withheld-1"}`, `{"name":"name-1"}`},
		{`{"hook":"ann","ann":1,"info":{"is_success":1,"bob":2}}`, same, `{"hook":"word-1","word-1":1,"info":{"is_success":1,"word-2":2}}`},
		{`{"config":{"head":"ann","ann-mode":"soft-ann"}}`, same, `{"config":{"head":"word-1","word-2":"word-3"}}`},
		{`{"config":{"ann-url":"1234"}}`, `{"config":{"ann-url":"withheld-1"}}`, `{"config":{"word-1":"withheld-1"}}`},
		{`{"config":{"env-wrappers":"ann.Noisy(0.1)"}}`, same, `{"config":{"env-wrappers":"withheld-1"}}`},
		{
			`{"config":{"gym-args":"{\"g\":[\"x1\",\"x2\",\"x1\",9.8],\"pin\":1234}"}}`,
			`{"config":{"gym-args":"{\"g\":[\"withheld-1\",\"withheld-2\",\"withheld-1\",9.8],\"pin\":\"withheld-3\"}"}}`,
			`{"config":{"gym-args":"{\"g\":[\"withheld-1\",\"withheld-2\",\"withheld-1\",9.8],\"word-1\":\"withheld-3\"}"}}`,
		},
		{
			`{"id":"01a2","started":"2026-01-02T03:04:05+09:00","build":{"revision":"abc"},"versions":{"python":"numpy 2.4.6+ann"}}`, same,
			`{"id":"run-1","started":"2000-01-01T00:00:00Z","build":{"revision":"rev-1"},"versions":{"python":"word-1"}}`,
		},
		{`{"command":["x"],"error":"no /x"}`, `{"command":null,"error":"withheld-1"}`, `{"command":null,"error":"withheld-1"}`},
	} {
		for anonymous, want := range map[bool]string{false: c.plain, true: c.anonymous} {
			options := complete(Options{Anonymous: anonymous})
			options.Lookup = func(name string) *setting.Setting {
				return map[string]*setting.Setting{"ann-mode": {Placeholder: "hard-ann|soft-ann"}}[name]
			}
			if anonymous {
				options.Hidden = []string{"adam", ""}
			}
			if want == same {
				want = c.stored
			}
			if got := redactJSON(newRedactor(options), c.stored); got != want {
				t.Errorf("%s\nbecomes %s\nwant    %s", c.stored, got, want)
			}
		}
	}
}

func TestASpecKeepsItsRuns(t *testing.T) {
	const spec = `format: 1 # by Ann
name: ann
base: &all {Env: ALE/Pong-v5, steps: 1M, eval_every: 10%, noisy: yes, reset-at: "1k,2k", env-arg: [g=9.8, "g=(4, 5)", g=x, "g=[1, \"x\"]"]}
grid: {gym-args: [{g: "7", shape: !!python/tuple [4, 5], desc: [SFG, 1]}, '{"g": "x"}'], reset-layers: [[head], [head, trunk]]}
variants: {plain: {<<: *all}, ann: !ann {}}
random: {trials: 3, gamma: {uniform: [.9, 0.99]}, init-from: {choice: [a/ann]}}
seeds: [1, "2"]
halving: {at: [10%], keep: 1/3}
slurm: {account: ann, gpus: "a100:1", mem: 16G, time: "04:00:00", setup: export KEY=1, options: [--qos=ann]}
`
	const base = `{env: ALE/Pong-v5, steps: 1M, eval-every: 10%, noisy: yes, reset-at: "1k,2k", env-arg: [g=9.8, "g=(4, 5)", g=withheld-1, "g=[1,\"withheld-1\"]"]}`
	const want = `format: 1
name: name-1
base: ` + base + `
grid: {gym-args: [{g: "withheld-2", shape: !!python/tuple [4, 5], desc: [withheld-3, 1]}, "{\"g\":\"withheld-1\"}"], reset-layers: [[head], [head, trunk]]}
variants: {plain: ` + base + `, name-1: {}}
random: {trials: 3, gamma: {uniform: [.9, 0.99]}, init-from: {choice: [withheld-4]}}
seeds: [1, "2"]
halving: {at: [10%], keep: 1/3}
slurm: {gpus: "1", mem: 16G, time: "04:00:00"}
`
	got, err := newRedactor(complete(Options{Anonymous: true})).spec([]byte(spec))
	if err != nil || string(got) != want {
		t.Errorf("%v\n%s", err, got)
	}
}

func TestPlaceholdersKeepTheOrderOfAReport(t *testing.T) {
	for _, c := range []struct{ key, stored, want string }{
		{"name", "zed10 zed9 ann", "name-3 name-2 name-1"},
		{"name", "ann plain", "name-1 plain"},
		{"name", "zed plain", "name-2 name-1"},
		{"env", "gym:z:Z gym:Acrobot-v1 maze gym:y:Y", "gym:env-2 gym:Acrobot-v1 maze gym:env-1"},
		{"env", "gym:Taxi-v4 gym:Ann-v0", "gym:env-2 gym:env-1"},
	} {
		r := newRedactor(complete(Options{Anonymous: true}))
		var got []string
		for range 2 {
			r.renumber()
			got = nil
			for text := range strings.FieldsSeq(c.stored) {
				got = append(got, r.settingText(c.key, text))
			}
		}
		if !slices.Equal(got, strings.Fields(c.want)) {
			t.Errorf("%s becomes %s, want %s", c.stored, got, c.want)
		}
	}
}

// A report reads these values, so it would give other numbers if one of them became a placeholder.
func TestTheVocabularyHasEveryWordOfTheLog(t *testing.T) {
	r := newRedactor(complete(Options{Anonymous: true}))
	checked := 0
	for _, path := range []string{"../../../logging/rows.go", "../../../envwrap/env.go"} {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		must(t, err)
		for node := range ast.Preorder(file) {
			constant, ok := node.(*ast.ValueSpec)
			if !ok || len(constant.Values) != 1 {
				continue
			}
			if literal, ok := constant.Values[0].(*ast.BasicLit); ok && literal.Kind == token.STRING {
				checked++
				if text, _ := strconv.Unquote(literal.Value); !r.isTerm(text) {
					t.Errorf("storedTerms lacks %q of %s", text, path)
				}
			}
		}
	}
	if checked < 14 {
		t.Errorf("only %d constants were found", checked)
	}

	t.Setenv("ATEN_CPU_CAPABILITY", "avx2")
	platform := rundir.ThisPlatform("cuda:0 (tf32)")
	platform.Build.Revision, platform.Build.Code = nil, ""
	stored, _ := json.Marshal(platform)
	if got := redactJSON(r, string(stored)); got != string(stored) {
		t.Errorf("%s becomes %s", stored, got)
	}
}

func FuzzNoUnknownWordSurvives(f *testing.F) {
	f.Add(`{"name": "a/%s", "config": {"gym-args": "{\"%[1]s\": \"/home/%[1]s\"}", "env-arg": "%[1]s=%[1]s"}}`)
	r := newRedactor(complete(Options{Anonymous: true}))
	f.Fuzz(func(t *testing.T, format string) {
		text := fmt.Sprintf(format, "marisol")
		if json.Valid([]byte(text)) {
			if got := redactJSON(r, text); !json.Valid([]byte(got)) || strings.Contains(got, "marisol") {
				t.Errorf("%s becomes %s", text, got)
			}
		}
		if got, _ := r.spec([]byte(text)); strings.Contains(string(got), "marisol") {
			t.Errorf("the spec %s becomes %s", text, got)
		}
	})
}

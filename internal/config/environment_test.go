package config

import (
	"testing"

	"github.com/dqn/dqn/internal/environment"
)

func TestOnlyAFamilysOwnSettingsAreStored(t *testing.T) {
	c, warnings, err := catalog.Resolve(append(flags("env=atari:pong env-arg=frame_skip=5"), FromFile("spec.yaml", 1, "mode", []string{"hard"})...))
	if err != nil || len(warnings) != 1 || c.Stored()["mode"] != nil || c.Stored()["frame-skip"] != 5 {
		t.Errorf("got %v, %q and %v", c, warnings, err)
	}
	if c := mustResolve(t, "--env maze"); c.Stored()["sticky-actions"] != nil {
		t.Error("Procgen stores an Atari setting")
	}
}

func TestArgumentsForGymnasiumKeepTheirTypes(t *testing.T) {
	r := resolver{given: []Assignment{{Key: "gym-args", Text: `{"kept": 1.0, "size": 2}`}}}
	for _, arg := range []string{"size=4", "slippery=False", "map=8x8", `rows=["a,b", null]`, `code="7"`, "wind=TRUE"} {
		if err := r.give([]Assignment{{Key: "env-arg", Text: arg}}, environment.Gymnasium); err != nil {
			t.Fatal(err)
		}
	}
	if got := r.given.Get("gym-args").Text; got != `{"code":"7","kept":1.0,"map":"8x8","rows":["a,b",null],"size":4,"slippery":false,"wind":true}` {
		t.Error(got)
	}
	if err := r.give([]Assignment{{Key: "env-arg", Text: "slippery=no"}}, environment.Gymnasium); err == nil {
		t.Error("no would be true in Python")
	}
}

func TestAFilesArgumentsForGymnasiumKeepTheirTypes(t *testing.T) {
	const want = `{"code":"7","config":{"lanes":3},"flag":"true","version":"1.10","wind":0.5}`
	for _, content := range []string{
		`gym-args: {version: "1.10", code: "7", flag: "true", wind: .5, config: {lanes: 3}}`,
		`env-arg: {version: '1.10', code: !!str 7, flag: "true", wind: 0.5, config: {lanes: 3}}`,
		`{"gym-args": ` + want + `}`,
		`gym-args: '` + want + `'`,
	} {
		var r resolver
		err := r.gather([]Assignment{{Key: "env", Text: "gym:Any-v0"}, {Key: "config", Text: file(t, "c.yaml", content)}})
		if got := r.given.Get("gym-args").Text; err != nil || got != want {
			t.Errorf("%s gives %s, %v", content, got, err)
		}
	}
}

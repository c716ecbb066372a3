package yamlfile

import (
	"encoding/json"
	"errors"
	"math/rand"
	"reflect"
	"strings"
	"testing"
	"testing/quick"

	"github.com/dqn/dqn/internal/text/pyvalue"
)

// trip takes a mapping through KEY=VALUE and back, and returns it as JSON.
func trip(text string) (string, error) {
	root, err := Document([]byte(text))
	if err != nil {
		return "", err
	}
	arguments, err := Arguments(Entry{Key: "gym-args", Value: root})
	var members []string
	for _, argument := range arguments {
		key, value, _ := strings.Cut(argument, "=")
		literal, err := Literal(value)
		if err != nil {
			return "", err
		}
		members = append(members, pyvalue.Quoted(key)+":"+literal)
	}
	return "{" + strings.Join(members, ",") + "}", err
}

func TestArgumentsKeepTheirTypes(t *testing.T) {
	for text, want := range map[string]string{
		`{version: "1.10", code: '7', flag: "true", x: "None", y: "no"}`: `{"version":"1.10","code":"7","flag":"true","x":"None","y":"no"}`,
		`{a: !!str 7, b: "", c: '"q"', d: "[1]", e: 8x8, f: 007}`:        `{"a":"7","b":"","c":"\"q\"","d":"[1]","e":"8x8","f":"007"}`,
		`{a: 1.10, b: .5, c: 5., d: 1_000, e: +1, f: 1e-3, g: -.inf}`:    `{"a":1.10,"b":0.5,"c":5.0,"d":1000,"e":1,"f":1e-3,"g":-1e999}`,
		`{a: False, b: None, c: ~, d: null, e: !!float 6e4}`:             `{"a":false,"b":null,"c":null,"d":null,"e":6e4}`,
		"desc: [SF, '12']\nconfig: {Lanes_Count: 3, kinds: {}}":          `{"desc":["SF","12"],"config":{"Lanes_Count":3,"kinds":{}}}`,
		"a: (4,5)\nb: '(4,5)'\nc: !!python/tuple [x]":                    `{"a":{"__python__":"(4, 5)"},"b":"(4,5)","c":{"__python__":"(\"x\",)"}}`,
		"a: |-\n  12": `{"a":"12"}`,
	} {
		if got, err := trip(text); got != want || err != nil {
			t.Errorf("%s gives %s, %v; want %s", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		"{a: no}": "always true", "{a: {b: off}}": "always true", "{a: }": "has no value", "{a: 250,000}": "a holds 250,000, which is two values",
	} {
		if _, err := trip(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %s", text, err, want)
		}
	}
}

func TestAnyJSONObjectSurvivesTheTrip(t *testing.T) {
	property := func(text string, number float64, list []string, flag bool) bool {
		want := map[string]any{"text": text, "number": number, "inner": map[string]any{"flag": flag, "joined": strings.Join(list, "\n")}}
		data, _ := json.MarshalIndent(want, "", "\t")
		result, err := trip(string(data))
		var got map[string]any
		return err == nil && json.Unmarshal([]byte(result), &got) == nil && reflect.DeepEqual(got, want)
	}
	if err := quick.Check(property, &quick.Config{Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}

func TestJSONThatYAMLRefusesIsReadWithItsLines(t *testing.T) {
	root, err := Document([]byte("{\n\t\"name\": \"go \\ud83d\\ude80\\/\x7f\",\n\"list\"\n: [1,\n\n2.50, null]}"))
	if err != nil {
		t.Fatal(err)
	}
	name, list := root.Content[1], root.Content[3].Content
	if name.Value != "go 🚀/\x7f" || name.Line != 2 || list[1].Value != "2.50" || list[1].Line != 6 || !IsNull(list[2]) {
		t.Errorf("got %+v and %+v", name, list[1])
	}
}

func FuzzArguments(f *testing.F) {
	for _, seed := range []string{`{"a": ["\ud83d\ude80", 1e400]}`, "a: &a [.5, {b: ~}]\nc: *a", "a: '1'\n<<: {b: 5.}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		// YAML allows a key only 1,024 characters, and an escape may take ten.
		if _, err := Document([]byte(text)); err != nil && !errors.Is(err, ErrEmpty) && json.Valid([]byte(text)) && len(text) < 100 {
			t.Errorf("the JSON %q is refused: %v", text, err)
		}
		if result, err := trip(text); err == nil && !json.Valid([]byte(result)) {
			t.Errorf("%q gives %q, which is not JSON", text, result)
		}
	})
}

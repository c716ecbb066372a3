package pyvalue

import (
	"encoding/json"
	"strings"
	"testing"
)

func asJSON(source string) (string, error) {
	v, err := Parse(source)
	if err != nil {
		return "", err
	}
	return v.JSON()
}

func TestLiteralsKeepTheirTypes(t *testing.T) {
	for source, want := range map[string]string{
		`['a', "b'", True, None, -.5, 1_000,]`: `["a","b'",true,null,-0.5,1000]`,
		"dict(a=1,\n  b={'c': [1.]},\n)":       `{"a":1,"b":{"c":[1.0]}}`,
		`'it\'s \n\xe9\d'`:                     `"it's \né\\d"`,
		`(4,5)`:                                `{"__python__":"(4, 5)"}`,
		`[(4,), (), (4)]`:                      `[{"__python__":"(4,)"},{"__python__":"()"},4]`,
		`{1: 'a', (2, 3): false}`:              `{"__python__":"{1: \"a\", (2, 3): False}"}`,
		`[{1, 2}, {}]`:                         `[{"__python__":"{1, 2}"},{}]`,
	} {
		if got, err := asJSON(source); got != want || err != nil {
			t.Errorf("%s gives %s, %v; want %s", source, got, err, want)
		}
	}
	for source, want := range map[string]string{
		"[a, b]": "a is a name", "(1, nn.ReLU)": "nn.ReLU is a name", "{a: 1}": "a is a name", "[1 2]": `"2]" is unexpected`, "(4,5": "ends too soon",
		"[007]": "unexpected", "{1: 2, 3}": "has no key", "dict(1)": "unexpected", "[1] x": `"x" is unexpected`, strings.Repeat("[", 999): "too deeply",
	} {
		if _, err := asJSON(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20s gives %v, want %s", source, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{`dict(a=[1., 'b\''], c=nn.ReLU)`, `{(1,): {2}}`, `"\u00e9\x00"`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		v, err := Parse(source)
		if err != nil {
			return
		}
		if again, err := Parse(v.String()); err != nil || again.String() != v.String() {
			t.Errorf("%q is %s, which reads back as %s, %v", source, v, again, err)
		}
		if text, err := v.JSON(); err == nil && !json.Valid([]byte(text)) {
			t.Errorf("%q gives %s, which is not JSON", source, text)
		}
	})
}

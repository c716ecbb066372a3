package config

import (
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/setting"
)

var update = flag.Bool("update", false, "rewrite the tables in docs/settings.md")

func TestTheManualListsTheSettingsAsTheyAre(t *testing.T) {
	const path, marker = "../../docs/settings.md", "<!-- The rest is written by: go test ./internal/config -run Manual -update -->\n"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var want strings.Builder
	prose, _, _ := strings.Cut(string(page), marker)
	want.WriteString(prose + marker)
	catalog.writeMarkdown(&want)
	if *update {
		if err := os.WriteFile(path, []byte(want.String()), 0o666); err != nil {
			t.Fatal(err)
		}
	} else if string(page) != want.String() {
		t.Error("docs/settings.md is out of date: run go test ./internal/config -run Manual -update")
	}
}

// writeMarkdown gives the manual's tables: the default agent's settings with each preset's values, and
// then how every other agent differs from that.
func (k *Catalog) writeMarkdown(w io.Writer) {
	const header = "| flag | meaning | default | in other presets |\n|---|---|---|---|\n"
	first := k.blanks[0]
	for _, t := range topics(first.Declared().All()) {
		fmt.Fprintf(w, "\n### %s\n\n%s", t.title, header)
		for _, s := range t.settings {
			writeRow(w, s, first.Agent)
		}
	}
	for _, blank := range k.blanks[1:] {
		fmt.Fprintf(w, "\n## `--agent %s`\n\nThese settings are its own, or have other defaults.\n\n%s", blank.Agent.Name, header)
		for _, s := range blank.Declared().All() {
			shared := first.Declared().Lookup(s.Name)
			if s.Name != "agent" && (shared == nil || usage(shared) != usage(s) || shared.Default != s.Default || inPresets(s, blank.Agent) != "") {
				writeRow(w, s, blank.Agent)
			}
		}
		var refused []string
		for _, s := range first.Declared().All() {
			if blank.Declared().Lookup(s.Name) == nil {
				refused = append(refused, "`--"+s.Name+"`")
			}
		}
		fmt.Fprintf(w, "\nIt refuses %s.\n\n| its own field of a `train` row | meaning |\n|---|---|\n", strings.Join(refused, ", "))
		for _, field := range blank.Agent.Fields {
			fmt.Fprintf(w, "| `%s` | %s |\n", field.Name, field.Meaning)
		}
	}
}

func writeRow(w io.Writer, s *setting.Setting, definition agent.Definition) {
	fmt.Fprintf(w, "| `%s` | %s | %s | %s |\n", strings.ReplaceAll(usage(s), "|", `\|`), s.Help, s.Default, inPresets(s, definition))
}

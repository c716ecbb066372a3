package foreign

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/dqn/dqn/internal/text/textfile"
	"github.com/dqn/dqn/logging"
)

// bookkeeping matches the settings that say where a run logs, or which run it is, and not how it learns.
var bookkeeping = regexp.MustCompile(`(?i)(^|[-_])(seeds?|name|id|ids|dir|path|folder|track|wandb|hf|video|save|upload|log|cuda|gpu|device|deterministic)([-_]|$)`)

// cleanRLSettings returns the settings that CleanRL writes at the start of an event file, as a table in Markdown.
func cleanRLSettings(path string) map[string]string {
	const searched = 64 << 10 // bytes
	settings := map[string]string{}
	_ = textfile.With(path, func(contents io.Reader) error { // the reader of the scalars has reported any fault
		_, err := logging.ReadTensorBoardText(io.LimitReader(contents, searched), func(tag, text string) {
			table, isTable := strings.CutPrefix(text, "|param|value|\n|-|-|\n")
			if !isTable || !strings.HasPrefix(tag, "hyperparameters") {
				return
			}
			for line := range strings.Lines(table) {
				if key, value, ok := strings.Cut(strings.Trim(line, "|\n"), "|"); ok && !bookkeeping.MatchString(key) {
					settings[key] = value
				}
			}
		})
		return err
	})
	return settings
}

// zooSettings returns the settings that the RL Zoo saves in a folder within a run's, if it did.
func zooSettings(dir string) map[string]string {
	entries, _ := os.ReadDir(dir) // a folder that cannot be listed shows no settings
	for _, entry := range entries {
		if settings := zooFile(filepath.Join(dir, entry.Name(), "config.yml")); len(settings) > 0 {
			settings["env_kwargs"] = zooFile(filepath.Join(dir, entry.Name(), "args.yml"))["env_kwargs"]
			return settings
		}
	}
	return map[string]string{}
}

// zooFile reads an OrderedDict as Python dumps it: a list that holds a list of pairs. Any other file gives nothing.
func zooFile(path string) map[string]string {
	data, err := textfile.Read(path)
	var dumped [][][]yaml.Node
	if err != nil || yaml.Unmarshal(data, &dumped) != nil || len(dumped) != 1 {
		return nil
	}
	values := map[string]string{}
	for _, pair := range dumped[0] {
		if len(pair) == 2 {
			pair[1].Style = yaml.FlowStyle
			text, _ := yaml.Marshal(&pair[1]) // it came from YAML
			values[pair[0].Value] = strings.TrimSpace(string(text))
		}
	}
	return values
}

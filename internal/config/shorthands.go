package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/text/yamlfile"
	"github.com/dqn/dqn/setting"
)

// expand replaces a setting that stands for another.
func (r *resolver) expand(a Assignment) (Assignment, error) {
	switch a.Key {
	case "levels-file":
		levels, err := environment.ReadLevels(a.Text)
		return Assignment{"levels", setting.Text(levels), a.Text}, err
	case "env-arg":
		return r.expandEnvArg(a)
	case "gym-args":
		return r.mergeGymArgs(a)
	}
	return a, nil
}

// expandEnvArg makes KEY=VALUE a setting of the game, or for Gymnasium adds it to --gym-args.
func (r *resolver) expandEnvArg(a Assignment) (Assignment, error) {
	key, text, ok := strings.Cut(a.Text, "=")
	if r.family != environment.Gymnasium {
		if options := r.catalog.gameOptions; !ok || !slices.Contains(options, setting.Key(key)) {
			return a, fmt.Errorf("%s must be KEY=VALUE, with a key among %s", a.describe(), strings.Join(options, ", "))
		}
		return Assignment{setting.Key(key), strings.Trim(text, `"`), a.Origin}, nil // the setting has its own type
	}
	if !ok {
		return a, fmt.Errorf("%s must be KEY=VALUE", a.describe())
	}
	literal, err := yamlfile.Literal(text)
	if err != nil {
		return a, fmt.Errorf("%s %w", a.describe(), err)
	}
	if strings.IndexAny(text, "[{('") == 0 && strings.HasPrefix(literal, `"`) {
		r.warn(fmt.Sprintf(`%s is not JSON, so it reaches Python as text; write a list as [3, 4] or ["a", "b"]`, a.describe()))
	}
	object, err := json.Marshal(map[string]any{strings.TrimSpace(key): json.RawMessage(literal)})
	if err != nil {
		return a, err
	}
	return r.mergeGymArgs(Assignment{"gym-args", string(object), a.Origin})
}

// mergeGymArgs keeps the earlier arguments that the assignment does not name.
func (r *resolver) mergeGymArgs(a Assignment) (Assignment, error) {
	args, err := environment.ParseGymArgs(a.Text)
	if err != nil {
		return a, fmt.Errorf("%s %w", a.describe(), err)
	}
	merged, _ := environment.ParseGymArgs(cmp.Or(r.given[a.Key].Text, "{}")) // it has been through here
	maps.Copy(merged, args)
	text, err := json.Marshal(merged)
	a.Text = string(text)
	return a, err
}

package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/dqn/dqn/envwrap/gym"
	"github.com/dqn/dqn/envwrap/procgen"
	"github.com/dqn/dqn/internal/suggest"
)

// Family is a kind of environment.
type Family string

// The families.
const (
	Procgen   Family = "Procgen"
	Atari     Family = "Atari"
	Gymnasium Family = "Gymnasium"
)

// What begins an environment's name outside Procgen.
const (
	AtariPrefix = "atari:"
	gymPrefix   = "gym:"
)

// Family returns the environment's family.
func (c *Config) Family() Family {
	switch {
	case strings.HasPrefix(c.Env, AtariPrefix):
		return Atari
	case strings.HasPrefix(c.Env, gymPrefix):
		return Gymnasium
	}
	return Procgen
}

// Game returns the environment's name within its family.
func (c *Config) Game() string {
	return strings.TrimPrefix(strings.TrimPrefix(c.Env, AtariPrefix), gymPrefix)
}

var (
	atariName = regexp.MustCompile(`^(?:atari:(.*)|ale/(.*)-v5)$`)
	gymName   = regexp.MustCompile(`-v\d+$`)
	bare      = strings.NewReplacer("_", "", "-", "")
)

func environment(field *string) value { return bind(field, "NAME", parseEnvironment) }

func parseEnvironment(text string) (string, error) {
	name := fold(text)
	if strings.HasPrefix(name, gymPrefix+"ale/") {
		return "", errors.New("is an Atari game; leave out gym: to play it by the usual protocol")
	}
	if strings.HasPrefix(name, gymPrefix) && name != gymPrefix {
		return gymPrefix + strings.TrimSpace(text)[len(gymPrefix):], nil
	}
	if slices.Contains(procgen.Games(), name) {
		return name, nil
	}
	game, match := name, atariName.FindStringSubmatch(name)
	if match != nil {
		game = match[1] + match[2]
	}
	hint, games := "`dqn envs` lists them", gym.AtariGames()
	switch i := slices.IndexFunc(games, func(known string) bool { return bare.Replace(known) == bare.Replace(game) }); {
	case i >= 0 && match != nil:
		return AtariPrefix + games[i], nil
	case i >= 0:
		hint = "did you mean " + AtariPrefix + games[i] + "?"
	case match != nil:
		hint = suggest.Or(game, games, hint)
	case gymName.MatchString(name):
		hint = "write gym:ID for Gymnasium, or atari:GAME"
	default:
		hint = suggest.Or(name, procgen.Games(), hint)
	}
	return "", errors.New("is no environment; " + hint)
}

// expandEnvArg makes KEY=VALUE a setting of the game, or for Gymnasium adds it to --gym-args.
func (r *resolver) expandEnvArg(a Assignment) (Assignment, error) {
	key, text, ok := strings.Cut(a.Text, "=")
	if r.Family() != Gymnasium {
		if options := names(r.gameSettings()); !ok || !slices.Contains(options, Key(key)) {
			return a, fmt.Errorf("%s must be KEY=VALUE, with a key among %s", a.describe(), strings.Join(options, ", "))
		}
		return Assignment{Key(key), text, a.Origin}, nil
	}
	if !ok {
		return a, fmt.Errorf("%s must be KEY=VALUE", a.describe())
	}
	// A value is JSON if it can be, with Python's words too, and otherwise text.
	var value any = text
	words := map[string]string{"true": "true", "false": "false", "none": "null"}
	if literal := cmp.Or(words[fold(text)], text); json.Valid([]byte(literal)) {
		value = json.RawMessage(literal)
	} else if _, err := parseBool(text); err == nil {
		return a, fmt.Errorf(`%s would reach Python as text, which is always true; write true or false, or "%s" in quotation marks`, a.describe(), text)
	}
	object, err := json.Marshal(map[string]any{strings.TrimSpace(key): value})
	if err != nil {
		return a, err
	}
	return r.mergeGymArgs(Assignment{"gym-args", string(object), a.Origin})
}

// mergeGymArgs keeps the earlier arguments that the assignment does not name.
func (r *resolver) mergeGymArgs(a Assignment) (Assignment, error) {
	args, err := parseObject(a.Text)
	if err != nil {
		return a, fmt.Errorf("%s %w", a.describe(), err)
	}
	merged, _ := parseObject(cmp.Or(r.given[a.Key].Text, "{}")) // it has been through here
	maps.Copy(merged, args)
	text, err := json.Marshal(merged)
	a.Text = string(text)
	return a, err
}

// parseObject keeps each number as it is spelt, since Python tells 1 from 1.0.
func parseObject(text string) (object map[string]any, err error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if !json.Valid([]byte(text)) || decoder.Decode(&object) != nil || object == nil {
		return nil, errors.New(`must be a JSON object, such as {"is_slippery": false}`)
	}
	return object, nil
}

package archive

import (
	"reflect"
	"regexp"
	"strings"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/migrate"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/internal/train"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/setting"
)

// vocabulary is the text that is known to say nothing of a user, since it comes from dqn or from Gymnasium.
// Nothing in it is learnt from the runs.
type vocabulary struct {
	terms    map[string]bool             // whole texts, as [setting.Key] spells them
	words    map[string]bool             // the parts of those, without their digits
	settings map[string]*setting.Setting // the built-in ones
}

// What no declaration lists.
const (
	storedTerms = `running interrupted failed finished train validation test periodic baseline final before-reset after-reset stage saved listed
		everything weights is_success easy hard extreme memory exploration procgen cpu cuda true false yes no on off none null fast`
	specTerms = `format name base grid variants random seeds halving slurm trials uniform log-uniform int log-int normal choice
		branch-at weight reset clear-replay at keep gpus cpus mem time partition account`
	layerWords = `trunk head hidden output input conv block stage layer linear cell state embedding injected copy predictor
		transition projection predicted deviation log-alpha all`
	armWords   = `crop convolution grey flip rotate cutout colour-cutout jitter`
	studyWords = `runs spec study sweep experiment ablation control default plain ours paper supplement branches resets long short
		low high large with without and vs trial`
	gymnasiumTerms = `__python__ low high render_mode rgb_array max_episode_steps is_slippery map_name 4x4 8x8 desc success_rate continuous gravity
		enable_wind wind_power turbulence_power hardcore domain_randomize lap_complete_percent natural sab g goal_velocity
		sutton_barto_reward is_rainy fickle_passenger ctrl_cost_weight contact_cost_weight forward_reward_weight healthy_reward
		reset_noise_scale terminate_when_unhealthy exclude_current_positions_from_observation xml_file
		DelayObservation DiscretizeObservation FlattenObservation FrameStackObservation GrayscaleObservation MaxAndSkipObservation
		NormalizeObservation AddRenderObservation ResizeObservation ReshapeObservation RescaleObservation TimeAwareObservation
		ClipAction DiscretizeAction RescaleAction StickyAction RepeatAction ClipReward NormalizeReward TimeLimit
		stack_size shape keep_dim min_action max_action min_reward max_reward bins delay skip repeat_action_probability`
)

// publicEnvironment matches the ids of Gymnasium's own environments, of MinAtar's and of highway-env's.
var publicEnvironment = regexp.MustCompile(`^gym:(CartPole|MountainCar(Continuous)?|Pendulum|Acrobot|LunarLander(Continuous)?|` +
	`BipedalWalker(Hardcore)?|CarRacing|Blackjack|FrozenLake(8x8)?|CliffWalking(Slippery)?|Taxi|Reacher|Pusher|` +
	`Inverted(Double)?Pendulum|HalfCheetah|Hopper|Swimmer|Walker2d|Ant|Humanoid(Standup)?|` +
	`MinAtar/(Asterix|Breakout|Freeway|Seaquest|SpaceInvaders)|highway(-fast)?|merge|roundabout|intersection|parking)-v\d$`)

// platformText matches a run's versions, its device and its instruction set, as far as they name only dqn's own dependencies.
var platformText = regexp.MustCompile(`^(?i:go|torch|procgen|gymnasium|numpy|ale-py|opencv|box2d|highway-env|minatar|minigrid|mujoco|` +
	`\d{1,4}(\.\d{1,4}){0,2}(rc\d)?|cpu|cuda|tf32|bf16|GenuineIntel|AuthenticAMD|x86-64-v\d|` +
	`ATEN_CPU_CAPABILITY|(ONE|)DNNL?_MAX_CPU_ISA|MKL_ENABLE_INSTRUCTIONS|MKL_CBWR|default|auto|compatible|strict|avx|sse|with|[ ,:;=()-])*$`)

func newVocabulary(builtin agent.Extensions) *vocabulary {
	v := &vocabulary{terms: map[string]bool{}, words: map[string]bool{}, settings: map[string]*setting.Setting{}}
	for _, list := range []string{storedTerms, specTerms, layerWords, armWords, studyWords} {
		v.add(strings.Fields(list)...)
	}
	for _, term := range strings.Fields(gymnasiumTerms) {
		v.terms[setting.Key(term)] = true
	}
	v.add(logging.Names()...)
	v.add(string(envwrap.Terminal), string(envwrap.Timeout))
	v.add(migrate.FormerNames()...)
	for _, stored := range []any{rundir.Manifest{}, train.Summary{}, logging.Config{}} {
		v.addFields(reflect.TypeOf(stored))
	}
	v.add("dqn", "agent", "preset", "config", agent.QuickPreset, agent.AtariPreset, agent.VectorPreset)
	v.add(agent.Names(builtin.Losses)...)
	v.add(agent.Names(builtin.Hooks)...)
	for _, definition := range builtin.Agents {
		v.addAgent(definition, builtin)
	}
	return v
}

// addAgent adds an agent's name, its presets, its log's fields, and its settings with their choices.
func (v *vocabulary) addAgent(definition agent.Definition, builtin agent.Extensions) {
	v.add(definition.Name)
	for preset := range definition.Presets {
		v.add(preset)
	}
	for _, field := range definition.Fields {
		v.add(field.Name)
	}
	var run train.Settings
	set := setting.NewSet(&run.Steps)
	run.Declare(set, definition, builtin)
	for _, s := range set.All() {
		v.settings[s.Name] = s
		v.add(s.Name)
		for choice := range strings.SplitSeq(s.Placeholder, "|") {
			if setting.IsName(choice) {
				v.add(choice)
			}
		}
	}
}

// addFields adds the names that JSON gives to the fields of a type, at any depth.
func (v *vocabulary) addFields(t reflect.Type) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		v.addFields(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if field.IsExported() {
				name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
				v.add(name)
				v.addFields(field.Type)
			}
		}
	}
}

func (v *vocabulary) add(terms ...string) {
	for _, term := range terms {
		v.terms[setting.Key(term)] = true
		for _, word := range strings.FieldsFunc(setting.Key(term), isSeparator) {
			v.words[strings.TrimRight(word, "0123456789")] = true
		}
	}
}

func isSeparator(r rune) bool { return strings.ContainsRune("-_.,=* ", r) }

// isTerm reports whether a whole text is known.
func (v *vocabulary) isTerm(text string) bool { return text == "" || v.terms[setting.Key(text)] }

// phrasePart matches a word with at most a short number after it, as in conv2 or 250k.
var phrasePart = regexp.MustCompile(`^([a-z]*?)(\d{1,3}[km]?)?$`)

// isPhrase reports whether a text is made of known words, as trunk.conv1 and "ppo with resets" are. One lone letter may
// be among them, and two short numbers: too few to spell initials, a date or an address.
func (v *vocabulary) isPhrase(text string) bool {
	letters, numbers := 0, 0
	for _, part := range strings.FieldsFunc(strings.ToLower(text), isSeparator) {
		switch match := phrasePart.FindStringSubmatch(part); {
		case v.terms[part] && len(part) > 1:
		case match == nil:
			return false
		case match[1] == "":
			numbers++
		case len(match[1]) == 1:
			letters++
		case !v.words[match[1]]:
			return false
		}
	}
	return letters <= 1 && numbers <= 2
}

// fullEnvironment returns an environment's name as a run stores it, or "" if the text names none.
func (v *vocabulary) fullEnvironment(text string) string {
	env := v.settings["env"]
	if env.Assign(text) != nil {
		return ""
	}
	return setting.Text(env.Value())
}

// isBuiltinGame reports whether a text names a game of Procgen or Atari, or all of Procgen's as a spec may.
func (v *vocabulary) isBuiltinGame(text string) bool {
	full := v.fullEnvironment(text)
	return setting.Key(text) == "procgen" || full != "" && !strings.HasPrefix(full, "gym:")
}

package foreign

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/setting"
)

// pathName is what the path of a run's folder says of the run. Any part may be missing.
type pathName struct {
	game, mode, seed string
	// rest holds what else the folders' names say, the outermost first. Runs are one algorithm's if it is equal.
	rest []string
	// stamp holds the dates and ids in the path, which tell runs apart but not algorithms.
	stamp string
	// seedInDoubt says that the seed is a number which may be a setting, as in batch_64.
	seedInDoubt bool
}

const (
	monthDay  = `[-_.]?(?:0[1-9]|1[0-2])[-_.]?(?:0[1-9]|[12]\d|3[01])`
	clock     = `[-_T /]?[0-2]\d[-_:.]?[0-5]\d[-_:.]?[0-5]\d(?:[-_.]\d{6}|\.\d{3})?`
	shortTime = `[-_T ][0-2]\d[-:]?[0-5]\d`
)

var (
	// cleanRLFolder matches a path that ends in GAME__ALGORITHM__SEED__TIME. An id with a slash makes two folders.
	cleanRLFolder = regexp.MustCompile(`^(.*?)((?:/ALE|/MinAtar|/dm_control)?/[^/]+?)__([^/]+)__(\d+)__(\d+)$`)
	// stampPattern matches a date, a Unix time, a UUID or Lightning's version, with what stands on either side.
	stampPattern = regexp.MustCompile(`((?i:seed)?[-_/=.])(20\d\d` + monthDay + `(?:` + clock + `|` + shortTime + `)?|\d\d` + monthDay + clock +
		`|[A-Z][a-z]{2}\d\d` + clock + `|1[5-9]\d{8}(?:\.\d+)?|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|version_\d+)([-_/.]|$)`)
	seedMark = regexp.MustCompile(`(?i)[-_, ]?seed[-_= ]?(\d+)`)
	// runNumber matches a name that ends in a number: 1, run1, ppo_s1, PPO_1 or ppo-1.
	runNumber = regexp.MustCompile(`(?i)^(?:(.*?)(?:(?:^|[-_])(run[-_=]?|s)|([-_])))??(\d+)$`)
)

// folderName is a folder's name, less what has been understood of it.
type folderName struct {
	words
	// near says that it is near enough to the run to name its game, mode or seed.
	near bool
	// namedTask says that it held the game or the mode.
	namedTask bool
}

// parsePath reads the names of a run's folder and of those above it. The game and the mode may be known already.
func (l *Reader) parsePath(run *toolRun, game, mode string) (pathName, error) {
	var name pathName
	path, algorithm := filepath.ToSlash(absolute(run.path)), ""
	if m := cleanRLFolder.FindStringSubmatch(path); m != nil {
		path, algorithm = m[1], m[3]
		name = pathName{game: m[2][1:], seed: m[4], stamp: m[5]}
	}
	name.game, name.mode = cmp.Or(game, name.game), mode
	folders := name.takeStamps(path, run.top)
	if name.game == "" {
		var err error
		if name.game, err = l.gameOf(folders, run.Where); err != nil {
			return name, err
		}
	}
	if err := l.takeTask(&name, folders, run.Where); err != nil {
		return name, err
	}
	if name.seed == "" {
		name.takeSeed(folders)
	}
	for _, folder := range slices.Backward(folders) {
		if slices.ContainsFunc(folder.words, func(word string) bool { return !slices.Contains(fillers, fold(word)) }) {
			name.rest = append(name.rest, folder.String())
		}
	}
	if algorithm != "" {
		name.rest = append(name.rest, algorithm)
	}
	return name, nil
}

// takeStamps returns the names of a path's folders without their stamps, the run's own first. Those within the top
// folder are near, and so are the first three that are more than a number.
func (n *pathName) takeStamps(path, top string) (folders []*folderName) {
	const nearFolders = 3
	path = stampPattern.ReplaceAllStringFunc(path, func(match string) string {
		m := stampPattern.FindStringSubmatch(match)
		if seedMark.MatchString(match) {
			return match
		}
		n.stamp = strings.TrimSpace(n.stamp + " " + m[2])
		return m[1] + strings.Repeat("/", strings.Count(m[2], "/")) + m[3]
	})
	names := strings.Split(path, "/")
	topDepth, met := len(names), 0
	if top != "" {
		topDepth = strings.Count(filepath.ToSlash(absolute(top)), "/")
	}
	for depth, name := range slices.Backward(names) {
		if w := wordsOf(name); len(w) > 0 {
			folders = append(folders, &folderName{words: w, near: met < nearFolders || depth >= topDepth})
			if strings.Trim(seedMark.ReplaceAllString(name, ""), "0123456789") != "" {
				met++
			}
		}
	}
	return folders
}

// gameOf returns the game that some folders name, or else the one that the request assumes.
func (l *Reader) gameOf(folders []*folderName, where string) (string, error) {
	var games []string
	for _, folder := range folders {
		// Above a game that is listed, a name such as Paper-v2 is no other game.
		if game := folder.game(); game != "" && folder.near && (IsListedGame(game) || !slices.ContainsFunc(games, IsListedGame)) {
			games = append(games, game)
		}
	}
	isAssumed := func(game string) bool { return sameGame(game, l.Assumed["game"]) }
	if l.Assumed["game"] != "" && (slices.ContainsFunc(games, isAssumed) || !slices.ContainsFunc(games, IsListedGame)) {
		return l.assume("game", ""), nil
	}
	// A name such as sweep-v2 is the game only if no other looks more like one.
	if likely := slices.DeleteFunc(slices.Clone(games), func(game string) bool { return !IsListedGame(game) && !isCapitalised(game) }); len(likely) > 0 {
		games = likely
	}
	if len(games) == 0 {
		return "", fmt.Errorf("%s does not say which game it played; name it with --assume game=NAME, or its folder with --folders", where)
	}
	fullest := slices.MaxFunc(games, func(a, b string) int { return len(a) - len(b) })
	if slices.ContainsFunc(games, func(game string) bool { return !sameGame(game, fullest) }) {
		return "", setting.Errorf("%s: its path names the games %s; choose with --assume game=NAME, or with --folders PATTERN",
			where, source.Plain(source.JoinNames(games)))
	}
	return fullest, nil
}

// sameGame reports whether a text means the game that another names at least as fully.
func sameGame(text, other string) bool {
	game, _, _ := parseGame(other)
	return FindGame(text, []string{game}) != ""
}

// takeTask takes the game out of the folders' names, and on Procgen the mode.
func (l *Reader) takeTask(n *pathName, folders []*folderName, where string) error {
	game, mode, _ := parseGame(n.game)
	n.mode = cmp.Or(n.mode, mode)
	for _, folder := range folders {
		rest, spelling := folder.without(func(stretch string) bool { return sameGame(stretch, n.game) })
		folder.words, folder.namedTask = rest, spelling != ""
		if !isProcgen(game) || !folder.near {
			continue
		}
		_, mode, _ := parseGame(spelling)
		rest, word := folder.without(func(word string) bool { return slices.Contains(modes, fold(word)) })
		if word != "" && rest.arePlain() {
			mode, folder.words, folder.namedTask = fold(word), rest, true
		} else if word != "" && fold(word) != defaultMode && n.mode == "" && l.Assumed["mode"] == "" {
			return doubtOfMode(where, folder.String(), fold(word))
		}
		n.mode = cmp.Or(n.mode, mode)
	}
	return nil
}

func doubtOfMode(where, name, mode string) error {
	return setting.Errorf("%s: the name %s may mean Procgen's %s mode; say which it played with --assume mode=%[3]s or --assume mode=%s",
		where, source.Plain(name), mode, defaultMode)
}

// takeSeed takes the seed out of the folders' names. It is a number that is called a seed, or else the nearest
// number that ends a name. Any other number is part of an algorithm's name.
func (n *pathName) takeSeed(folders []*folderName) {
	marked := slices.IndexFunc(folders, func(f *folderName) bool { return f.near && seedMark.MatchString(f.String()) })
	if marked >= 0 {
		text := folders[marked].String()
		at := seedMark.FindStringSubmatchIndex(text)
		n.seed, folders[marked].words = text[at[2]:at[3]], wordsOf(text[:at[0]]+text[at[1]:])
		// Below that, Stable-Baselines3 counts the runs of the one seed.
		for _, folder := range folders[:marked] {
			if m := runNumber.FindStringSubmatch(folder.String()); m != nil && (isAlgorithm(m[1]) || m[1] == "" && folder.namedTask) {
				folder.words, n.stamp = wordsOf(m[1]), n.stamp+fmt.Sprintf(" %09s", m[4])
			}
		}
		return
	}
	for i, folder := range folders {
		m := runNumber.FindStringSubmatch(folder.String())
		if m == nil || !folder.near {
			continue
		}
		name, mark, separator, number := m[1], m[2], m[3], m[4]
		isSure := mark != "" || isAlgorithm(name) || name == "" && folder.namedTask
		isNearest := every(folders[:i], func(f *folderName) bool { return len(f.words) == 0 })
		if isSure || isNearest && (name == "" || separator == "_") {
			n.seed, n.seedInDoubt, folder.words = number, !isSure, wordsOf(name)
			return
		}
	}
}

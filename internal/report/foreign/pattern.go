package foreign

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/dqn/dqn/setting"
)

// patternPiece matches a field of --folders, a star, or the text between them.
var patternPiece = regexp.MustCompile(`\{[^{}]*\}|\*|[^{*]+|\{`)

// folderPattern says what the last folders of a run's path mean, as {game}/{algorithm}_{seed}/* does.
type folderPattern struct{ *regexp.Regexp }

func parseFolderPattern(text string) (folderPattern, error) {
	expression := "/"
	for _, piece := range patternPiece.FindAllString(strings.Trim(text, "/"), -1) {
		switch {
		case piece == "*":
			expression += `[^/]*`
		case piece == "{algorithm}" || piece == "{game}" || piece == "{mode}" || piece == "{seed}":
			expression += `(?P<` + strings.Trim(piece, "{}") + `>[^/]+)`
		case strings.HasPrefix(piece, "{"):
			return folderPattern{}, setting.Errorf("--folders: %s is not one of {algorithm}, {game}, {mode} and {seed}", piece)
		default:
			expression += regexp.QuoteMeta(piece)
		}
	}
	compiled, err := regexp.Compile(expression + "$")
	if err != nil {
		return folderPattern{}, setting.Errorf("--folders: %w", err)
	}
	return folderPattern{compiled}, nil
}

// parse reads a path, if the pattern fits its end. A field that comes twice gets both texts.
func (p folderPattern) parse(path string) (name pathName, fits bool) {
	match := p.FindStringSubmatch(filepath.ToSlash(absolute(path)))
	fields := map[string]string{}
	for i, text := range match {
		field := p.SubexpNames()[i]
		fields[field] = strings.TrimPrefix(fields[field]+"/"+text, "/")
	}
	name = pathName{game: fields["game"], mode: strings.ToLower(fields["mode"]), seed: fields["seed"], stamp: path}
	if fields["algorithm"] != "" {
		name.rest = []string{fields["algorithm"]}
	}
	return name, match != nil
}

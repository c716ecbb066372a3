package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dqn/dqn/internal/agents"
)

const repository = "../.."

var (
	fencedBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	inlineCode  = regexp.MustCompile("`([^`]+)`")
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	link        = regexp.MustCompile(`\[([^\]]*)\]\(([^)\s]+)\)`)
	methodName  = regexp.MustCompile("^`(\\w+)\\.(\\w+)`$")
	shellWord   = regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN_ -]`)
)

// manualPage is a Markdown file of the manual.
type manualPage struct{ path, text string }

func readPage(t *testing.T, path string) manualPage {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return manualPage{path, string(text)}
}

func manualPages(t *testing.T) (pages []manualPage) {
	t.Helper()
	for _, pattern := range []string{"README.md", "docs/*.md"} {
		paths, err := filepath.Glob(filepath.Join(repository, pattern))
		if err != nil || len(paths) == 0 {
			t.Fatalf("no page matches %s: %v", pattern, err)
		}
		for _, path := range paths {
			pages = append(pages, readPage(t, path))
		}
	}
	return pages
}

// prose returns the page without its blocks of code.
func (p manualPage) prose() string { return fencedBlock.ReplaceAllString(p.text, "") }

// blocks returns the page's blocks of code in some languages.
func (p manualPage) blocks(languages ...string) (blocks []string) {
	for _, match := range fencedBlock.FindAllStringSubmatch(p.text, -1) {
		if slices.Contains(languages, match[1]) {
			blocks = append(blocks, match[2])
		}
	}
	return blocks
}

// anchors returns the names that GitHub gives to the page's headings.
func (p manualPage) anchors() (anchors []string) {
	for _, match := range heading.FindAllStringSubmatch(p.prose(), -1) {
		anchors = append(anchors, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return anchors
}

func TestTheManualsLinksResolve(t *testing.T) {
	pages, linked := manualPages(t), map[string]bool{filepath.Join(repository, "README.md"): true}
	for _, page := range pages {
		for _, match := range link.FindAllStringSubmatch(page.prose(), -1) {
			label, target := match[1], match[2]
			if strings.Contains(target, "://") {
				continue
			}
			file, anchor, _ := strings.Cut(target, "#")
			path := page.path
			if file != "" {
				path = filepath.Join(filepath.Dir(page.path), file)
				linked[path] = true
			}
			if _, err := os.Stat(path); err != nil {
				t.Errorf("%s: %v", page.path, err)
				continue
			}
			if anchor != "" && !slices.Contains(readPage(t, path).anchors(), anchor) {
				t.Errorf("%s: %s leads to no heading", page.path, target)
			}
			// The walk through the code links each Type.Method to its file.
			if name := methodName.FindStringSubmatch(label); name != nil && filepath.Ext(path) == ".go" {
				declaration := regexp.MustCompile(`(?m)^func \((\w+ )?\*?` + name[1] + `\) ` + name[2] + `\(`)
				if !declaration.MatchString(readPage(t, path).text) {
					t.Errorf("%s: %s does not declare %s", page.path, target, label)
				}
			}
		}
	}
	for _, page := range pages {
		if !linked[page.path] {
			t.Errorf("no page leads to %s", page.path)
		}
	}
}

// dqnCommands returns the arguments of each call of dqn in a piece of shell.
func dqnCommands(shell string) (commands [][]string) {
	for line := range strings.Lines(strings.ReplaceAll(shell, "\\\n", " ")) {
		words := shellWord.FindAllString(strings.TrimPrefix(line, "$ "), -1)
		if end := slices.IndexFunc(words, func(word string) bool { return strings.ContainsAny(word[:1], "#|>&") }); end >= 0 {
			words = words[:end]
		}
		if len(words) < 2 || words[0] != "dqn" {
			continue
		}
		for i, word := range words {
			words[i] = strings.Trim(word, `'"`)
		}
		commands = append(commands, words[1:])
	}
	return commands
}

// rehearsal returns arguments with which dqn checks as much of a command as it can without doing it.
// A command that is not whole, as in the middle of a sentence, may have placeholders or end in a bare flag.
func rehearsal(args []string, whole bool) []string {
	// Resolving these opens a file or starts Python.
	needsMore := func(word string) bool {
		return word == "--config" || word == "--init-from" || strings.HasPrefix(word, "gym:")
	}
	switch {
	case isHelp(args[0]):
		return args
	case args[0] == "go": // the rest is go's
		return []string{"go", "--help"}
	case whole && strings.HasPrefix(args[0], "-") && !slices.ContainsFunc(args, needsMore):
		return append(args, "--print-config")
	}
	// Flags are parsed in order, so a bad one fails before --help is reached. A bare flag takes the first as its value.
	return append(args, "--help", "--help")
}

func TestTheManualsCommandsParse(t *testing.T) {
	checked := 0
	for _, page := range manualPages(t) {
		check := func(shell string, whole bool) {
			for _, args := range dqnCommands(shell) {
				checked++
				var output bytes.Buffer
				if Run(t.Context(), agents.Builtin(), append([]string{"dqn"}, rehearsal(args, whole)...), &output, &output) != 0 {
					t.Errorf("%s: dqn %s\n%s", page.path, strings.Join(args, " "), &output)
				}
				for _, arg := range args {
					if _, err := os.Stat(filepath.Join(repository, arg)); strings.HasPrefix(arg, "experiments/") && err != nil {
						t.Errorf("%s: %v", page.path, err)
					}
				}
			}
		}
		for _, block := range page.blocks("sh", "console") {
			check(block, true)
		}
		for _, match := range inlineCode.FindAllStringSubmatch(page.prose(), -1) {
			check(strings.ReplaceAll(match[1], "\n", " "), false)
		}
	}
	if checked < 100 {
		t.Errorf("found only %d commands in the manual", checked)
	}
}

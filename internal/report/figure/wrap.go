package figure

import (
	"regexp"
	"strings"

	"gonum.org/v1/plot/vg"
)

// shorten keeps both ends of a long name, since either may be what tells it from others.
func shorten(name string, most int) string {
	if runes, end := []rune(name), max(most-1, 2)/2; len(runes) > most {
		return string(runes[:end]) + "…" + string(runes[len(runes)-end:])
	}
	return name
}

// fit shortens a text to a width.
func fit(text string, size, width vg.Length) string {
	fitted := text
	for most := len([]rune(text)) - 1; most > 3 && textStyle(size).Width(fitted) > width; most-- {
		fitted = shorten(text, most)
	}
	return fitted
}

// wrapWords finds the pieces between which a line may break: after a space, or within a name such as eval/test/return_mean.
var wrapWords = regexp.MustCompile(`[^ /_]*[ /_]|[^ /_]+`)

// wrap breaks a text into as few lines as fit a width, and makes them even. It cuts only a word that is too wide by itself.
func wrap(text string, size, width vg.Length) string {
	style, words := textStyle(size), wrapWords.FindAllString(text, -1)
	linesWithin := func(width vg.Length) []string {
		lines := []string{""}
		for _, word := range words {
			if last := lines[len(lines)-1]; last != "" && style.Width(strings.TrimSpace(last+word)) > width {
				lines = append(lines, "")
			}
			lines[len(lines)-1] += word
		}
		return lines
	}
	lines := linesWithin(width)
	for narrower := 0.95 * width; len(lines) > 1 && narrower > width/2 && len(linesWithin(narrower)) == len(lines); narrower *= 0.95 {
		lines = linesWithin(narrower)
	}
	for i, line := range lines {
		lines[i] = fit(strings.TrimSpace(line), size, width)
	}
	return strings.Join(lines, "\n")
}

// extraHeight returns the height of a text's lines after the first.
func extraHeight(text string, size vg.Length) vg.Length {
	return textStyle(size).Height(text) - textStyle(size).Height(strings.ReplaceAll(text, "\n", " "))
}

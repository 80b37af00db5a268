package style

import (
	"regexp"
	"slices"
	"strings"
)

// MatchesScreen reports whether a list of media queries holds on a desktop screen.
func MatchesScreen(queries string) bool {
	return slices.ContainsFunc(strings.Split(strings.ToLower(queries), ","), func(query string) bool {
		query, negated := strings.CutPrefix(strings.TrimSpace(query), "not ")
		for _, term := range conjunction.Split(strings.TrimPrefix(query, "only "), -1) {
			if !holds(strings.Trim(strings.ReplaceAll(term, " ", ""), "()")) {
				return negated
			}
		}
		return !negated
	})
}

var (
	conjunction = regexp.MustCompile(`\band\b`)
	// sizeTerm matches min-width:40em, width>=40em and 40em<=width<60em.
	sizeTerm = regexp.MustCompile(`^(?:([^<>=]+)([<>])=?)?(min-|max-)?(?:device-)?(width|height)(?:([:<>])=?(.+))?$`)
)

func holds(term string) bool {
	match := sizeTerm.FindStringSubmatch(term)
	if match == nil {
		return slices.Contains([]string{"", "all", "screen", "color", "hover", "hover:hover", "pointer:fine", "orientation:landscape",
			"prefers-color-scheme:light", "prefers-reduced-motion:no-preference", "-webkit-min-device-pixel-ratio:0"}, term)
	}
	size := float64(screenWidth)
	if match[4] == "height" {
		size = screenHeight
	}
	left, _ := pixels(match[1], normalSize)
	right, _ := pixels(match[6], normalSize)
	switch {
	case match[2] == "<" && left > size, match[2] == ">" && left < size:
		return false
	case match[3] == "min-", match[5] == ">":
		return size >= right
	case match[3] == "max-", match[5] == "<":
		return size <= right
	default:
		return match[5] == "" || size == right
	}
}

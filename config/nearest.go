package config

import (
	"fmt"
	"math"
	"strings"
)

// maxCompared is longer than any known name, and bounds the work on huge input.
const maxCompared = 64

// Suggest ends an error about an unknown name. Where no known one is near, a
// guess would mislead, so it lists them all.
func Suggest(name string, known []string) string {
	if best, near := nearest(name, known); near {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "use one of " + strings.Join(known, ", ")
}

// nearest returns the known name that name most likely stands for, overlooking
// letter case, separators and typos, and whether the likeness is more than chance.
func nearest(name string, known []string) (best string, near bool) {
	name = fold(name)
	least := math.MaxInt
	for _, candidate := range known {
		folded := fold(candidate)
		edits := editDistance(name, folded)
		// A word left off or added ("dir", "timeoutMillis") counts for less than typos.
		cost, within := edits, strings.Contains(folded, name) || strings.Contains(name, folded)
		if !within {
			cost *= 3
		}
		if cost < least {
			best, least, near = candidate, cost, within || 3*edits <= max(len(name), len(folded))
		}
	}
	return best, near
}

func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("_- ", r) {
			return -1
		}
		return r
	}, strings.ToLower(name[:min(len(name), maxCompared)]))
}

// editDistance counts insertions, deletions, changes and swaps of neighbours.
func editDistance(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-2][j-2])
			default:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
			}
		}
	}
	return d[len(a)][len(b)]
}

package config

import (
	"math"
	"strings"
)

// maxCompared is longer than any known name, and bounds the work on huge input.
const maxCompared = 64

// Nearest returns the known name that name most likely stands for, overlooking
// letter case, separators and typos. It is empty only when known is.
func Nearest(name string, known []string) string {
	name = fold(name)
	nearest, least := "", math.MaxInt
	for _, candidate := range known {
		folded := fold(candidate)
		cost := editDistance(name, folded)
		// A word left off or added ("dir", "timeoutMillis") counts for less than typos.
		if !strings.Contains(folded, name) && !strings.Contains(name, folded) {
			cost *= 3
		}
		if cost < least {
			nearest, least = candidate, cost
		}
	}
	return nearest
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

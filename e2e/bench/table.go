package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	ms  = time.Millisecond
	mib = 1 << 20
)

type verdict string

const wrong verdict = "WRONG"

func met(ok bool) verdict {
	if ok {
		return "met"
	}
	return "MISSED"
}

type row struct {
	measure, ours, bare string
	peers               []string // in the rig's order; nil if they take no part
	target              string
	verdict             verdict
}

// within is the row for a time with a fixed target.
func within(measure string, took, limit time.Duration) row {
	return row{measure: measure, ours: span(took), target: fmt.Sprint(limit.Milliseconds(), " ms"), verdict: met(took <= limit)}
}

// nearBare is the row for a time that may be some factor above the bare shell's.
func nearBare(measure string, ours, bare time.Duration, factor float64) row {
	return row{
		measure: measure, ours: fmt.Sprintf("%s (%.2f × bare)", span(ours), ratio(ours, bare)), bare: span(bare),
		target: fmt.Sprint(factor, " × bare"), verdict: met(ratio(ours, bare) <= factor),
	}
}

// faster returns the row, if there are peers, for how many times faster we are
// than each. A time of 0 is a failure, and is not compared.
func (r *rig) faster(measure string, ours time.Duration, theirs []time.Duration, factor float64, onlyRivals bool) []row {
	if r.peers == nil {
		return nil
	}
	result, ok := row{measure: measure + ", times faster", target: fmt.Sprint(factor, " × each")}, true
	if onlyRivals {
		result.target += " with sessions"
	}
	for i, took := range theirs {
		cell := ""
		if took != 0 {
			cell = fmt.Sprintf("%.1f ×", ratio(took, ours))
			ok = ok && (ratio(took, ours) >= factor || onlyRivals && !r.peers[i].rival)
		}
		result.peers = append(result.peers, cell)
	}
	result.verdict = met(ok)
	return []row{result}
}

func ratio(a, b time.Duration) float64 { return float64(a) / float64(b) }

func span(d time.Duration) string {
	switch {
	case d.Abs() >= time.Second:
		return fmt.Sprintf("%.2f s", d.Seconds())
	case d.Abs() >= 100*ms:
		return fmt.Sprint(d.Milliseconds(), " ms")
	}
	return fmt.Sprintf("%.2f ms", ratio(d, ms))
}

func spans(times []time.Duration) (cells []string) {
	for _, d := range times {
		cells = append(cells, span(d))
	}
	return cells
}

func mebibytes(size int) string { return fmt.Sprintf("%.1f MiB", float64(size)/mib) }

func printRows(peers []*product, rows []row) {
	header := []string{"Measure", "exec-mcp", "Bare"}
	for _, p := range peers {
		header = append(header, p.name)
	}
	var lines [][]string
	for _, r := range rows {
		blanks := make([]string, len(peers)-len(r.peers))
		lines = append(lines, slices.Concat([]string{r.measure, r.ours, r.bare}, r.peers, blanks, []string{r.target, string(r.verdict)}))
	}
	printTable(append(header, "Target", "Result"), lines)
}

func printTable(header []string, lines [][]string) {
	for _, cells := range append([][]string{header, slices.Repeat([]string{"---"}, len(header))}, lines...) {
		fmt.Println("|", strings.Join(cells, " | "), "|")
	}
	fmt.Println()
}

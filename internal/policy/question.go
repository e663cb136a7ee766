package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxQuestion keeps a question well inside clients' message limits. A longer
// one is refused: shortening it would hide part of what is approved.
const maxQuestion = 256 << 10

// question describes a call. Every line that the caller wrote is behind a bar,
// so none of it can pass for one of ours.
func question(c Call, r Route) (string, error) {
	var q strings.Builder
	fmt.Fprintf(&q, "Run this command?\nTarget: %s\n", target(c, r))
	if c.PTY {
		q.WriteString("It gets a terminal, and the agent can type into it without asking again.\n")
	}
	section(&q, "Command", lines(c.Command))
	if c.Workdir == "" {
		q.WriteString("Folder: the target's default\n")
	} else {
		section(&q, "Folder", []string{c.Workdir})
	}
	var variables []string
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		variables = append(variables, name+"="+c.Env[name])
	}
	section(&q, "Variables", variables)
	section(&q, "Input", lines(c.Stdin))
	if q.Len() > maxQuestion {
		return "", fmt.Errorf("this call needs approval but is too long to show whole (over %d KiB); split it into smaller calls", maxQuestion>>10)
	}
	return strings.TrimSuffix(q.String(), "\n"), nil
}

func target(c Call, r Route) string {
	here := "this machine"
	if c.Forwarded { // the user sits at another
		here = "that node"
	}
	switch {
	case r.Node != "" && c.Elevated:
		return "node " + visible(r.Node) + ", OUTSIDE any sandbox (elevated)"
	case r.Node != "":
		return "node " + visible(r.Node)
	case r.Sandboxed:
		return here + ", in the sandbox"
	case c.Elevated:
		return here + ", OUTSIDE any sandbox (elevated)"
	}
	return here + ", with no sandbox"
}

func lines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(text, "\n")
}

// section gives the size ahead of the text, in case a client shows only its start.
func section(q *strings.Builder, title string, lines []string) {
	const glance = 80 // bytes that any client shows whole
	if len(lines) == 0 {
		return
	}
	q.WriteString(title)
	if len(lines) > 1 {
		fmt.Fprintf(q, " (%d lines, %d bytes)", len(lines), len(strings.Join(lines, "\n")))
	} else if len(lines[0]) > glance {
		fmt.Fprintf(q, " (%d bytes)", len(lines[0]))
	}
	q.WriteString(":\n")
	for _, line := range lines {
		q.WriteString("│ " + visible(line) + "\n")
	}
}

// visible spells out each character that a person could not see, or could
// take for our own marks, so that different texts never read the same.
func visible(text string) string {
	const lookalikes = "│⟨\u2800" // the bar, the opening bracket, a blank in Braille
	var shown strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&shown, "⟨0x%02X⟩", text[0])
		case !unicode.IsPrint(r), strings.ContainsRune(lookalikes, r),
			unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector):
			fmt.Fprintf(&shown, "⟨%U⟩", r)
		default:
			shown.WriteRune(r)
		}
		text = text[size:]
	}
	return shown.String()
}

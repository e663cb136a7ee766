// Package cmdname gives a shell command a short name: its verb and target.
package cmdname

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

const (
	maxParsed  = 2048 // bytes read, which bounds the time and the parser's recursion
	maxName    = 48   // runes, to fit a column of a listing
	maxTargets = 2    // as in "npm run build"
	maxMended  = 16   // closing tokens the parser may assume where the text was cut
)

var (
	// preludes set the stage for the command that matters.
	preludes = []string{"cd", "pushd", "popd", "set", "unset", "source", ".", "trap", "umask", "ulimit", "true", ":", "[", "test"}
	// wrappers run their arguments.
	wrappers = []string{"env", "exec", "command", "nohup", "nice", "setsid", "sudo", "time", "timeout", "stdbuf"}
)

// Of returns one short printable line for any text.
func Of(command string) string {
	command = strings.TrimSpace(command)
	command = strings.ToValidUTF8(command[:min(len(command), maxParsed)], "?")
	firstLine, _, _ := strings.Cut(command, "\n")
	return cmp.Or(tidy(mainCall(command)), tidy(firstLine), "shell")
}

// mainCall names the first command that is no prelude, or else the first.
func mainCall(source string) string {
	source, _, _ = strings.Cut(source, "<<") // a here-document cut short would not parse
	// After an error the statements read so far still serve.
	file, _ := syntax.NewParser(syntax.RecoverErrors(maxMended)).Parse(strings.NewReader(source), "")
	var name, prelude string
	syntax.Walk(file, func(node syntax.Node) bool {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 || name != "" {
			_, inWord := node.(*syntax.Word) // a substitution only serves another command
			return name == "" && !inWord
		}
		var words []string
		for _, word := range call.Args {
			words = append(words, unquoted(source, word.Parts))
		}
		if slices.Contains(preludes, words[0]) {
			prelude = cmp.Or(prelude, verbAndTarget(words))
		} else {
			name = verbAndTarget(unwrap(words))
		}
		return false
	})
	return cmp.Or(name, prelude)
}

func unquoted(source string, parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(part.Value)
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(unquoted(source, part.Parts))
		default:
			if from, to := part.Pos().Offset(), part.End().Offset(); from < to && to <= uint(len(source)) {
				text.WriteString(source[from:to])
			}
		}
	}
	return text.String()
}

// unwrap drops leading wrappers with their options, variables and durations.
func unwrap(words []string) []string {
	if !slices.Contains(wrappers, path.Base(words[0])) {
		return words
	}
	for i, word := range words[1:] {
		if word != "" && !isOption(word) && !unicode.IsDigit(rune(word[0])) {
			return unwrap(words[i+1:])
		}
	}
	return words
}

// verbAndTarget leaves options out, unless they come before one of several
// operands: then a word may be an option's value, and alone it would mislead.
func verbAndTarget(words []string) string {
	name := []string{words[0][strings.LastIndexByte(words[0], '/')+1:]}
	if operands := slices.DeleteFunc(slices.Clone(words[1:]), isOption); len(operands) <= 1 {
		return strings.Join(append(name, operands...), " ")
	}
	targets := 0
	for i, word := range words[1:] {
		if targets == maxTargets || targets > 0 && isOption(word) {
			break
		}
		if !isOption(word) && !isOption(words[i]) {
			targets++
		}
		name = append(name, word)
	}
	return strings.Join(name, " ")
}

func isOption(word string) bool {
	name, _, assigns := strings.Cut(word, "=")
	return strings.HasPrefix(word, "-") || assigns && syntax.ValidName(name)
}

// tidy makes text one printable line of at most maxName runes.
func tidy(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	name := []rune(strings.Join(words, " "))
	if len(name) > maxName {
		name = append(name[:maxName-1], '…')
	}
	return string(name)
}

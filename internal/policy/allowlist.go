package policy

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"exec-mcp/config"
)

// The parser recurses, so these bound its stack. No listed command comes near.
const (
	maxJudged = 64 << 10
	maxParens = 1024
)

// allowlist passes a command only if every part of it is understood and every
// program in it is listed.
type allowlist struct {
	entries  [][]string
	dialects []syntax.LangVariant // a command must pass in each
}

func newAllowlist(cfg config.Exec) (*allowlist, error) {
	list := &allowlist{dialects: dialects(cfg.Shell)}
	for _, entry := range cfg.Allowlist {
		words := entryWords(entry)
		if len(words) == 0 {
			return nil, fmt.Errorf(`tools.exec.allowlist: %q is not a program and leading arguments; write plain words such as "git status", with no pattern, variable, ~ or operator`, entry)
		}
		list.entries = append(list.entries, words)
	}
	if list.dialects == nil && len(list.entries) > 0 && (cfg.Mode == config.ModeAllowlist || cfg.Mode == config.ModeAsk) {
		return nil, fmt.Errorf("tools.exec.allowlist cannot judge commands for %q; set tools.exec.shell to bash, zsh or sh", cfg.Shell)
	}
	return list, nil
}

// dialects always includes bash: sh may be bash, and it is the grammar that
// the parser knows best.
func dialects(shell string) []syntax.LangVariant {
	switch filepath.Base(shell) {
	case "bash":
		return []syntax.LangVariant{syntax.LangBash}
	case "zsh":
		return []syntax.LangVariant{syntax.LangBash, syntax.LangZsh}
	case "sh", "dash", "ash":
		return []syntax.LangVariant{syntax.LangBash, syntax.LangPOSIX}
	}
	return nil
}

// entryWords returns nil unless entry is only literal words.
func entryWords(entry string) (words []string) {
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(entry)) {
		if err != nil {
			return nil
		}
		text, ok := literal(word)
		if !ok || len(words) == 0 && (text == "" || strings.Contains(text, "=")) || strings.Contains(entry, "\n") {
			return nil
		}
		words = append(words, text)
	}
	return words
}

func (l *allowlist) String() string {
	const most = 40 // entries worth repeating in every refusal
	var shown []string
	for _, entry := range l.entries[:min(len(l.entries), most)] {
		shown = append(shown, strings.Join(entry, " "))
	}
	if len(l.entries) > most {
		shown = append(shown, "and more")
	}
	return strings.Join(shown, ", ")
}

// check returns why c is a miss, or nil.
func (l *allowlist) check(c Call) error {
	switch {
	case len(l.entries) == 0:
		return errors.New("the list is empty")
	case len(c.Env) > 0:
		return errors.New("env can change what a program does")
	case len(c.Command) > maxJudged || strings.Count(c.Command, "(") > maxParens:
		return errors.New("the command is too large to judge")
	case strings.ContainsFunc(c.Command, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }):
		return errors.New("the command holds a control character")
	case !plainContinuations(c.Command):
		return errors.New("a backslash joins lines inside a word, or near a comment or here-document")
	}
	for _, dialect := range l.dialects {
		if err := l.checkAs(dialect, c.Command); err != nil {
			return err
		}
	}
	return nil
}

func (l *allowlist) checkAs(dialect syntax.LangVariant, source string) error {
	file, err := syntax.NewParser(syntax.Variant(dialect), syntax.KeepComments(true)).Parse(strings.NewReader(source), "")
	if err != nil {
		return fmt.Errorf("the command does not parse (%w)", err)
	}
	for node := range syntax.Preorder(file) {
		if !inert(node, source) {
			return fmt.Errorf("%.80q cannot be judged from its text", textOf(node, source))
		}
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Assigns) == 0 && !l.lists(call) {
			return fmt.Errorf("%.80q is not listed", textOf(call, source))
		}
	}
	return nil
}

func (l *allowlist) lists(call *syntax.CallExpr) bool {
	words := leadingLiterals(call)
	return slices.ContainsFunc(l.entries, func(entry []string) bool {
		return len(words) >= len(entry) && slices.Equal(words[:len(entry)], entry)
	})
}

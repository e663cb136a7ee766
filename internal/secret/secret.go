// Package secret tells which variables hold secrets, and hides their values.
package secret

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// minLength spares short values, which turn up in ordinary output by chance.
const minLength = 8

var (
	secretWords = []string{"TOKEN", "KEY", "SECRET", "PASSWORD", "PASSWD"}
	nameWords   = regexp.MustCompile(`[A-Z]+[a-z]*|[a-z]+`)
	capitalised = regexp.MustCompile(`[A-Z][a-z]`)
	plainWord   = regexp.MustCompile(`^[a-z]+$`)
	pathLike    = regexp.MustCompile(`^((~|\.\.?)?(/[\w.@ -]+)+/?|([\w.-]+/)+[\w-]+\.[a-z]{2,4})$`)
	// One base64 key in 64 begins with a slash, as a path does.
	keyLike = regexp.MustCompile(`^/[[:alnum:]]+[A-Z][[:alnum:]/]{20,}$`)
)

// Named reports whether a whole word of a variable's name marks it as secret:
// API_KEY, APIKey and npm_authToken, but not KEYBOARD.
func Named(name string) bool {
	words := nameWords.FindAllString(capitalised.ReplaceAllString(name, "_$0"), -1)
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains(secretWords, strings.ToUpper(word))
	})
}

// A Secret is one line of text to hide.
type Secret struct {
	Value string // holds no line break
	Label string // shown in its place
}

// LabelPrefix starts every Label.
const LabelPrefix = "[masked:"

// A Set is the secrets to hide, longest first. The nil Set hides nothing.
type Set []Secret

// FromEnviron collects the values of secret-named variables. A value of
// several lines, such as a private key, is hidden line by line.
func FromEnviron(environ []string) Set {
	var set Set
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if !Named(name) || plainWord.MatchString(value) || pathLike.MatchString(value) && !keyLike.MatchString(value) {
			continue
		}
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); len(line) >= minLength {
				set = append(set, Secret{Value: line, Label: LabelPrefix + name + "]"})
			}
		}
	}
	slices.SortStableFunc(set, func(a, b Secret) int { return cmp.Compare(len(b.Value), len(a.Value)) })
	return set
}

// Mask replaces each secret in text with its label.
func (s Set) Mask(text string) string {
	for _, secret := range s {
		text = strings.ReplaceAll(text, secret.Value, secret.Label)
	}
	return text
}

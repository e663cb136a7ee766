package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/titanous/json5"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// readFile applies the file at c.Path.
func (c *Config) readFile() error {
	data, err := os.ReadFile(c.Path)
	if err != nil {
		return fmt.Errorf("cannot read the config file: %w", err)
	}
	if err := c.parse(data); err != nil {
		return fmt.Errorf("%s: %w", c.Path, err)
	}
	return nil
}

func (c *Config) parse(data []byte) error {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return err
	}
	data = blankComments(data)
	if len(bytes.TrimSpace(data)) == 0 {
		return nil
	}
	if syntax, ok := errors.AsType[*json5.SyntaxError](json5.Unmarshal(data, new(json5.RawMessage))); ok {
		before := data[:max(syntax.Offset-1, 0)]
		return fmt.Errorf("line %d: %w", 1+bytes.Count(before, []byte("\n")), syntax)
	}
	return c.readGroup("", data, c.table())
}

// blankComments turns comments into spaces, keeping line breaks. The json5
// package would end a block comment at any slash that comes after a star.
func blankComments(data []byte) []byte {
	stringOrComment := regexp.MustCompile(`(?s)"(\\.|[^"\\])*"|'(\\.|[^'\\])*'|//[^\r\n]*|/\*.*?\*/`)
	return stringOrComment.ReplaceAllFunc(data, func(match []byte) []byte {
		if match[0] != '/' {
			return match
		}
		return append([]byte(" "), bytes.Repeat([]byte("\n"), bytes.Count(match, []byte("\n")))...)
	})
}

// readGroup applies an object whose keys all start with prefix.
func (c *Config) readGroup(prefix string, raw []byte, table []setting) error {
	return eachMember(prefix, raw, func(name string, raw []byte) error {
		key := prefix + name
		i := slices.IndexFunc(table, func(s setting) bool { return key == s.key || key == s.alias })
		switch {
		case i >= 0 && c.sources[table[i].key] == c.Path:
			return fmt.Errorf("%s is given twice; keep one", table[i].key)
		case i >= 0:
			return c.apply(table[i], raw, c.Path, filepath.Dir(c.Path))
		case key == keyNodes:
			return eachMember(key+".", raw, c.readNode)
		case len(namesUnder(key+".", table)) > 0:
			return c.readGroup(key+".", raw, table)
		}
		return fmt.Errorf("unknown key %.100q; did you mean %q?", key, nearestKey(prefix, name, table))
	})
}

func (c *Config) readNode(name string, raw []byte) error {
	var node Node
	command := commandOf(name, &node)
	if err := c.readGroup(keyNodes+"."+name+".", raw, []setting{command}); err != nil {
		return err
	}
	if len(node.Command) == 0 || node.Command[0] == "" {
		return fmt.Errorf(`%s needs a program and its arguments, like ["ssh", "build1", "exec-mcp"]`, command.key)
	}
	c.Nodes[name] = node
	return nil
}

// A member is a map key that equals no other, so decoding keeps duplicates.
type member struct{ name *string }

func (m *member) UnmarshalText(text []byte) error {
	m.name = new(string(text))
	return nil
}

// eachMember visits the members of an object in order of name.
func eachMember(prefix string, raw []byte, visit func(name string, raw []byte) error) error {
	object, err := decode[map[member]json5.RawMessage](raw, "an object of named settings, in { }")
	if err != nil {
		return fmt.Errorf("%s %w", cmp.Or(strings.TrimSuffix(prefix, "."), "the file"), err)
	}
	members := slices.SortedFunc(maps.Keys(object), func(a, b member) int { return cmp.Compare(*a.name, *b.name) })
	for i, m := range members {
		if i+1 < len(members) && *m.name == *members[i+1].name {
			return fmt.Errorf("%s%s is given twice; keep one", prefix, *m.name)
		}
		if err := visit(*m.name, object[m]); err != nil {
			return err
		}
	}
	return nil
}

// namesUnder lists the keys that may come straight after prefix.
func namesUnder(prefix string, table []setting) (names []string) {
	for _, s := range table {
		if rest, ok := strings.CutPrefix(s.key, prefix); ok {
			name, _, _ := strings.Cut(rest, ".")
			names = append(names, name)
		}
	}
	if prefix == "" {
		names = append(names, keyNodes)
	}
	return names
}

// nearestKey prefers the same name at another level to a likeness at this one.
func nearestKey(prefix, name string, table []setting) string {
	sibling, _ := nearest(name, namesUnder(prefix, table))
	if fold(sibling) != fold(name) {
		for _, s := range table {
			if before, _, ok := strings.Cut("."+s.key+".", "."+name+"."); ok {
				return (before + "." + name)[1:]
			}
		}
	}
	return prefix + sibling
}

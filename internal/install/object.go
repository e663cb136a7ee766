package install

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

const whitespace = " \t\r\n"

// An object is edited one member at a time. hujson's Patch would need its
// Format, which lays out the user's whole file anew.
type object struct {
	*hujson.Object
	margin string // a line break and the indent of the closing brace
}

// index finds the last member of that name, which is the one clients obey.
func (o object) index(name string) int {
	for i, m := range slices.Backward(o.Members) {
		if m.Name.Value.(hujson.Literal).String() == name {
			return i
		}
	}
	return -1
}

// memberMargin follows the first member's indent, if it starts a line.
func (o object) memberMargin() string {
	if len(o.Members) > 0 {
		_, space := splitComments(o.Members[0].Name.BeforeExtra)
		if i := bytes.LastIndexByte(space, '\n'); i >= 0 {
			return strings.TrimRight(o.margin, " \t") + string(space[i+1:])
		}
	}
	return o.margin + "  "
}

// child returns the object called name, adding it if nothing has that name.
func (o object) child(name string) (object, bool) {
	if o.index(name) < 0 {
		o.set(name, &hujson.Object{})
	}
	inner, ok := o.Members[o.index(name)].Value.Value.(*hujson.Object)
	return object{Object: inner, margin: o.memberMargin()}, ok
}

func (o object) set(name string, value hujson.ValueTrimmed) {
	if i := o.index(name); i >= 0 {
		o.Members[i].Value.Value = value
		return
	}
	// Comments at the end belong to what is there, so they stay before the new member.
	comments, space := splitComments(o.AfterExtra)
	if !bytes.Contains(space, []byte("\n")) {
		space = hujson.Extra(o.margin)
	}
	comma := o.trailingComma()
	o.Members = append(o.Members, hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: slices.Concat(comments, hujson.Extra(o.memberMargin())), Value: hujson.String(name)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: value},
	})
	o.AfterExtra = space
	o.setTrailingComma(comma)
}

// remove keeps the comments before the member: they may be its neighbour's.
func (o object) remove(name string) bool {
	i := o.index(name)
	if i < 0 {
		return false
	}
	next := &o.AfterExtra
	if i+1 < len(o.Members) {
		next = &o.Members[i+1].Name.BeforeExtra
	}
	comments, space := splitComments(o.Members[i].Name.BeforeExtra)
	if startsLine := bytes.HasPrefix(bytes.TrimLeft(*next, " \t\r"), []byte("\n")); len(comments) == 0 || startsLine {
		space = nil
	}
	*next = slices.Concat(comments, space, *next)
	comma := o.trailingComma()
	o.Members = slices.Delete(o.Members, i, i+1)
	o.setTrailingComma(comma)
	return true
}

// hujson writes a trailing comma when the last value's AfterExtra is not nil.
func (o object) trailingComma() bool {
	return len(o.Members) > 0 && o.Members[len(o.Members)-1].Value.AfterExtra != nil
}

func (o object) setTrailingComma(comma bool) {
	if len(o.Members) == 0 || comma == o.trailingComma() {
		return
	}
	last := &o.Members[len(o.Members)-1].Value
	if comma {
		last.AfterExtra = hujson.Extra{}
	} else {
		last.AfterExtra, o.AfterExtra = nil, slices.Concat(last.AfterExtra, o.AfterExtra)
	}
}

func splitComments(extra hujson.Extra) (comments, space hujson.Extra) {
	comments = bytes.TrimRight(extra, whitespace)
	return comments, extra[len(comments):]
}

func stringArray(items []string) *hujson.Array {
	array := &hujson.Array{Elements: make([]hujson.Value, len(items))}
	for i, item := range items {
		array.Elements[i].Value = hujson.String(item)
		if i > 0 {
			array.Elements[i].BeforeExtra = hujson.Extra(" ")
		}
	}
	return array
}

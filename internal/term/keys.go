package term

import (
	"encoding/hex"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Modifiers, with the values that xterm's sequences give them.
const (
	shift = 1 << iota
	alt
	ctrl
)

var modifierNames = map[string]int{
	"s": shift, "shift": shift,
	"m": alt, "alt": alt, "meta": alt, "option": alt,
	"c": ctrl, "ctrl": ctrl, "control": ctrl,
}

// A key types a character, or else sends a sequence that ends in final.
type key struct {
	char   rune
	number int // before a final ~
	final  byte
	mods   int
}

var namedKeys = map[string]key{
	"enter": {char: '\r'}, "return": {char: '\r'}, "tab": {char: '\t'}, "space": {char: ' '},
	"btab": {char: '\t', mods: shift}, "backtab": {char: '\t', mods: shift},
	"escape": {char: esc}, "esc": {char: esc},
	"bspace": {char: 0x7f}, "backspace": {char: 0x7f}, "bs": {char: 0x7f},

	"up": {final: 'A'}, "down": {final: 'B'}, "right": {final: 'C'}, "left": {final: 'D'},
	"arrowup": {final: 'A'}, "arrowdown": {final: 'B'}, "arrowright": {final: 'C'}, "arrowleft": {final: 'D'},
	"home": {final: 'H'}, "end": {final: 'F'},

	"insert": tilde(2), "ins": tilde(2), "ic": tilde(2),
	"delete": tilde(3), "del": tilde(3), "dc": tilde(3),
	"pageup": tilde(5), "pgup": tilde(5), "ppage": tilde(5),
	"pagedown": tilde(6), "pgdn": tilde(6), "pgdown": tilde(6), "npage": tilde(6),

	"f1": {final: 'P'}, "f2": {final: 'Q'}, "f3": {final: 'R'}, "f4": {final: 'S'},
	"f5": tilde(15), "f6": tilde(17), "f7": tilde(18), "f8": tilde(19),
	"f9": tilde(20), "f10": tilde(21), "f11": tilde(23), "f12": tilde(24),

	"kp0": keypad('0'), "kp1": keypad('1'), "kp2": keypad('2'), "kp3": keypad('3'), "kp4": keypad('4'),
	"kp5": keypad('5'), "kp6": keypad('6'), "kp7": keypad('7'), "kp8": keypad('8'), "kp9": keypad('9'),
	"kp/": keypad('/'), "kp*": keypad('*'), "kp-": keypad('-'), "kp+": keypad('+'), "kp.": keypad('.'),
	"kpenter": keypad('\r'),
}

func tilde(number int) key { return key{number: number, final: '~'} }

// keypad keys type their character, unless the program has claimed the keypad.
func keypad(char byte) key { return key{char: rune(char), final: char + '@'} }

// parseKey reads a token. It reports false for one that is just text.
func parseKey(token string) (key, bool, error) {
	mods, name := cutModifiers(token)
	if k, ok := namedKeys[strings.ToLower(name)]; ok {
		k.mods |= mods
		return k, true, nil
	}
	if mods == 0 {
		return key{}, false, nil
	}
	if char, size := utf8.DecodeRuneInString(name); size == len(name) && char != 0 {
		if _, ok := controlCode(char); ok || mods&ctrl == 0 {
			return key{char: char, mods: mods}, true, nil
		}
	}
	return key{}, false, fmt.Errorf("%q is not a key: after C-, M- or S- comes a letter or a name such as Enter, Up or F5; to type it as text, use literal", token)
}

func cutModifiers(token string) (mods int, name string) {
	if len(token) == 2 && token[0] == '^' {
		if _, ok := controlCode(rune(token[1])); ok {
			return ctrl, token[1:]
		}
	}
	for {
		i := strings.IndexAny(token, "-+")
		if i < 0 || i == len(token)-1 {
			return mods, token
		}
		mod := modifierNames[strings.ToLower(token[:i])]
		if mod == 0 || i == 1 && token[i] == '+' { // "c++" and "m+1" are text
			return mods, token
		}
		mods, token = mods|mod, token[i+1:]
	}
}

// controlCode is what a character sends with Ctrl held.
func controlCode(char rune) (rune, bool) {
	switch {
	case char >= '@' && char <= '_', char >= 'a' && char <= 'z':
		return char & 0x1f, true
	case char == ' ' || char == '2':
		return 0, true
	case char >= '3' && char <= '7':
		return char - '3' + esc, true
	case char == '/' || char == '-':
		return 0x1f, true
	case char == '?' || char == '8':
		return 0x7f, true
	case char == 0x7f:
		return '\b', true
	}
	return char, false
}

func (k key) encode(m Modes) string {
	switch {
	case k.char != 0 && k.final != 0 && k.mods == 0 && m.AppKeypad:
		return "\x1bO" + string(k.final)
	case k.char != 0:
		return k.typed()
	case k.mods != 0:
		return fmt.Sprintf("\x1b[%d;%d%c", max(k.number, 1), k.mods+1, k.final)
	case k.number != 0:
		return fmt.Sprintf("\x1b[%d~", k.number)
	case m.AppCursor || k.final >= 'P': // F1 to F4 have only this form
		return "\x1bO" + string(k.final)
	}
	return "\x1b[" + string(k.final)
}

func (k key) typed() string {
	text := string(k.char)
	switch {
	case k.mods&shift != 0 && k.char == '\t':
		text = "\x1b[Z"
	case k.mods&ctrl != 0:
		code, _ := controlCode(k.char)
		text = string(code)
	case k.mods&shift != 0:
		text = string(unicode.ToUpper(k.char))
	}
	if k.mods&alt != 0 {
		return "\x1b" + text
	}
	return text
}

// EncodeKeys returns what a terminal sends for keys named as in tmux. A token
// that names no key is typed as text.
func EncodeKeys(tokens []string, m Modes) ([]byte, error) {
	var out []byte
	for _, token := range tokens {
		k, isKey, err := parseKey(token)
		if err != nil {
			return nil, err
		}
		if isKey {
			token = k.encode(m)
		}
		out = append(out, token...)
	}
	return out, nil
}

// A Step is data to write, then an interrupt, then the end of input.
type Step struct {
	Data           []byte
	Interrupt, EOF bool
}

// PipeKeys returns what keys mean to a program that has no terminal.
func PipeKeys(tokens []string) ([]Step, error) {
	var inputs []Step
	var next Step
	for _, token := range tokens {
		k, isKey, err := parseKey(token)
		if err != nil {
			return nil, err
		}
		text := token
		if isKey {
			text = k.encode(Modes{})
		}
		switch {
		case text == "\x03" || text == "\x04":
			next.Interrupt, next.EOF = text == "\x03", text == "\x04"
			inputs, next = append(inputs, next), Step{}
		case text == "\r" || text == "\n":
			next.Data = append(next.Data, '\n')
		case isKey && text != "\t" && strings.ContainsFunc(text, unicode.IsControl):
			return nil, fmt.Errorf("the key %q needs a terminal: start the command with pty: true", token)
		default:
			next.Data = append(next.Data, text...)
		}
	}
	if len(next.Data) > 0 {
		inputs = append(inputs, next)
	}
	return inputs, nil
}

// DecodeHex reads bytes written as "1b", "0x1b", "1b5b41" or "1b 5b".
func DecodeHex(tokens []string) ([]byte, error) {
	var out []byte
	for word := range strings.FieldsSeq(strings.Join(tokens, " ")) {
		digits := strings.TrimPrefix(strings.ToLower(word), "0x")
		if len(digits) == 1 {
			digits = "0" + digits
		}
		var err error
		if out, err = hex.AppendDecode(out, []byte(digits)); err != nil || digits == "" {
			return nil, fmt.Errorf("%q is not hex: give two digits for each byte, such as \"1b\" or \"1b5b41\"", word)
		}
	}
	return out, nil
}

// Paste returns what a terminal sends when text is pasted. Within brackets the
// text loses every end mark, those formed by removing another included.
func Paste(text string, bracketed bool) []byte {
	const start, end = "\x1b[200~", "\x1b[201~"
	if !bracketed {
		return []byte(text)
	}
	out := append(make([]byte, 0, len(start)+len(text)+len(end)), start...)
	for i := range len(text) {
		out = append(out, text[i])
		if n := len(out) - len(end); string(out[n:]) == end {
			out = out[:n]
		}
	}
	return append(out, end...)
}

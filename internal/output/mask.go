package output

import (
	"bytes"
	"unicode/utf8"

	"exec-mcp/internal/secret"
)

// minHeld is the shortest start of a secret that is held back. Less tells
// nothing, and holding it would often clip the last letters of a prompt.
const minHeld = 4

// A masker copies text into a store with labels in place of secrets.
type masker struct {
	finder
	secrets secret.Set
	longest int
}

func newMasker(secrets secret.Set) masker {
	m := masker{secrets: secrets}
	for _, s := range secrets {
		m.needles = append(m.needles, []byte(s.Value))
		m.longest = max(m.longest, len(s.Value))
	}
	return m
}

// copy copies text[:n], and the rest of a secret that starts there. It returns how much it took.
func (m *masker) copy(dst *store, text []byte, n int) int {
	text = text[:min(len(text), n+m.longest)]
	m.reset()
	done := 0
	for done < n {
		at, i := m.find(text, done)
		if at >= n {
			dst.append(text[done:n])
			return n
		}
		dst.append(text[done:at])
		dst.append([]byte(m.secrets[i].Label))
		done = at + len(m.needles[i])
	}
	return done
}

// copySettled copies as much of text[:n] as masks the same whatever comes to follow it.
func (m *masker) copySettled(dst *store, text []byte, n int) int {
	if n > 0 && text[n-1] != '\n' {
		n = runeStart(text, max(0, n-m.longest))
	}
	return m.copy(dst, text, n)
}

// unfinished returns how many bytes at the end of text may be the start of a secret.
func (m *masker) unfinished(text []byte) int {
	text = text[max(0, len(text)-2*m.longest):]
	m.reset()
	for from := 0; from+minHeld <= len(text); from++ {
		rest := text[from:]
		for _, needle := range m.needles {
			if len(rest) < len(needle) && bytes.HasPrefix(needle, rest) {
				return len(rest)
			}
		}
		if at, i := m.find(text, from); at == from {
			from += len(m.needles[i]) - 1 // a whole secret is masked, not split
		}
	}
	return 0
}

// runeStart moves i back to a character boundary.
func runeStart(text []byte, i int) int {
	for i > 0 && i < len(text) && !utf8.RuneStart(text[i]) {
		i--
	}
	return i
}

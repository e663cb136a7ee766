package transport

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

func TestReadLineReturnsEachLineThatIsNotBlank(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.SampledFrom([]rune("aaaaaaaa猫  \r\n"))).Draw(t, "text")
		want := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })

		in := bufio.NewReaderSize(iotest.HalfReader(strings.NewReader(text)), 16)
		for _, line := range want {
			if got, err := readLine(in); err != nil || string(got) != line {
				t.Fatalf("got %q, %v; want %q", got, err, line)
			}
		}
		if got, err := readLine(in); !errors.Is(err, io.EOF) {
			t.Fatalf("at the end: %q, %v", got, err)
		}
	})
}

func TestReadLineSkipsOnlyWhatIsOverTheLimit(t *testing.T) {
	const end = `"},"id":7}`
	for _, over := range []int{0, 1, 4, readBuffer + 4} {
		long := strings.Repeat("x", MaxMessage+over-len(end)) + end
		in := bufio.NewReaderSize(strings.NewReader(long+"\nnext\n"), readBuffer)
		line, err := readLine(in)
		var tooLong *tooLongError
		if over == 0 && string(line) != long || over > 0 && (!errors.As(err, &tooLong) || string(tooLong.id) != "7") {
			t.Errorf("%d over: got %d bytes, %#v", over, len(line), err)
		}
		if line, err := readLine(in); string(line) != "next" {
			t.Errorf("%d over: then got %.20q, %v", over, line, err)
		}
	}
}

func TestFindIDTakesOnlyTheMessagesOwn(t *testing.T) {
	for _, c := range []struct{ start, end, want string }{
		{`{"jsonrpc":"2.0", "id" : -3,"params":{"id":1`, `"}}`, "-3"},
		{`{"params":{"id":1,"a":"`, `"},"id":"x y","jsonrpc":"2.0"}` + "\r", `"x y"`},
		{`{"params":{"id":1,"a":"`, `","id":2}}`, ""},
	} {
		if got := findID([]byte(c.start), []byte(c.end)); string(got) != c.want {
			t.Errorf("%s ... %s: got %q, want %q", c.start, c.end, got, c.want)
		}
	}
}

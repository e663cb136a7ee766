package cmdname

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestOf(t *testing.T) {
	for command, want := range map[string]string{
		"npm run build":                        "npm run build",
		"sleep 5":                              "sleep 5",
		"cd web && FOO=1 make test":            "make test",
		"set -e\n# build\ngo test ./... -race": "go test ./...",
		"cd web":                               "cd web",
		"/usr/bin/python3 -m http.server":      "python3 http.server",
		"env A=1 timeout 5s nohup ./serve &":   "serve",
		`git commit -m "a message"`:            "git commit",
		`"my tool" '' "$HOME" | tail`:          "my tool $HOME",
		"while true; do sleep 1; done":         "sleep 1",
		"cat > f <<EOF\nbody\nEOF":             "cat",
		"echo 'unclosed":                       "echo",
		") what":                               ") what",
		"echo \x1b[31m\u202ered":               "echo [31m red",
		"A=1":                                  "A=1",
		" \n":                                  "shell",
		"echo " + strings.Repeat("é", 1<<19):   "echo " + strings.Repeat("é", 42) + "…",
		"cd x && python3 <<E\n" + strings.Repeat("pass\n", 1<<17) + "E": "python3",

		"for i in $(seq 20); do echo $i; done": "echo $i",
		"V=$(date); make all":                  "make all",
		"vim -u NONE f.txt":                    "vim -u NONE f.txt",
		"git -C web commit -m fix":             "git -C web commit",
		"rm -rf a b":                           "rm -rf a b",
		"tail -f app.log":                      "tail app.log",
	} {
		if got := Of(command); got != want {
			t.Errorf("Of(%.60q) = %q, want %q", command, got, want)
		}
	}
}

func checkShape(t interface{ Fatalf(string, ...any) }, command string) {
	name := Of(command)
	if name == "" || !utf8.ValidString(name) || utf8.RuneCountInString(name) > maxName ||
		strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }) {
		t.Fatalf("Of(%.60q) = %q", command, name)
	}
}

func TestDeepNesting(t *testing.T) {
	for _, open := range []string{"(", "$(", "${a:-", "{ ", "if ", "$((", `"$(`, "env "} {
		checkShape(t, strings.Repeat(open, 1<<20/len(open)))
	}
}

func TestAnyText(t *testing.T) {
	piece := rapid.SampledFrom(append(strings.Fields("a env cd if then for in do case x= $ $( (( ( ) { } ${ [[ ]] ' \" ` \\ | && ; <<E > # \xff \x00"), " ", "\n"))
	rapid.Check(t, func(t *rapid.T) {
		checkShape(t, strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), ""))
	})
}

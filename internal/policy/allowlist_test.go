package policy

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"exec-mcp/config"
	"exec-mcp/internal/testenv"
)

var shells = []string{"bash", "zsh", "dash"}

func listFor(t *testing.T, shell string) *allowlist {
	t.Helper()
	list, err := newAllowlist(config.Exec{Shell: "/bin/" + shell, Allowlist: []string{
		"ls", "cat", "echo", "printf", "test", "[", "git status", "go test ./...", "./run.sh", `"my tool" --safe`,
	}})
	if err != nil {
		t.Fatal(err)
	}
	return list
}

var hits = map[string][]string{
	"words":         {"ls", "ls -la /tmp", "git status -s", "go test ./... -race", "./run.sh", "'my tool' --safe", "ls \\\n -l"},
	"chains":        {"ls && ls || ls; ls", "ls | cat", "ls\nls\n", "ls & ls", "! ls", "ls # ; rm x"},
	"compounds":     {"(ls; ls)", "{ ls; }", "if ls; then ls; else ls; fi", "while ls; do ls; done"},
	"substitutions": {"echo $(ls)", `echo "a $(ls | cat) b"`, "echo `ls`", "echo $(echo $(ls))"},
	"redirections":  {"ls 2>&1", "ls >&2", "ls >/dev/null 2>>/dev/null </dev/null", "ls 2>&-"},
	"heredocs":      {"cat <<E\ntext $HOME $(ls)\nE", "cat <<'E'\n$(rm x)\nE", "cat <<-E\n\trm x\n\tE\nls"},
	"quoting":       {`"ls"`, `l's'`, `git "status"`, `echo '$(rm x)' "; rm x" \; rm`, `echo "a$" '$[1]'`},
	"expansions":    {"ls *.go ?[ab] ~ {a,b}", `echo $HOME "${HOME}" $? $1`},
	"builtins":      {`printf '%s\n' "$HOME"`, `printf "a\n"`, "[ -f x ]", "test a = b"},
}

var misses = map[string][]string{
	"words":  {"rm x", "./ls", "/bin/ls", "lsof", "LS", "git", "git push", "git -c a=b status", "git statusx", "'git status'", "run.sh", "my tool --safe"},
	"chains": {"ls; rm x", "ls && rm x", "ls || rm x", "ls | rm x", "ls\nrm x", "ls & rm x", "ls |& rm x", "! rm x"},
	"compounds": {"(rm x)", "{ rm x; }", "if ls; then ls; else rm x; fi", "while rm x; do ls; done", "for PATH in .; do ls; done",
		"case $(rm x) in *) ls;; esac", "time rm x", "coproc ls", "[[ -v x ]]"},
	"functions":   {"ls() { echo; }; ls", "function ls { echo; }"},
	"assignments": {"PATH=. ls", "PATH=.; ls", "a[1]=x", "export PATH=.", "declare -i x", "let x=1", "ls {PATH}>/dev/null"},
	"programs":    {"$X", "${X}ls", "$(echo ls)", "`echo ls`", `"$X" ls`, "git $X", "l?", "l[s]", "{ls,x}", "{rm,x}", "~ls", "=ls", "eval ls", "command ls", `$'ls'`},
	"substitutions": {"echo $(rm x)", "echo `rm x`", `echo "$(rm x)"`, "echo $(echo $(rm x))", "cat <(rm x)", "ls >(rm x)", "cat =(rm x)",
		"echo ${ rm x; }", "echo $(<f)", "echo `echo \\`rm x\\``", "echo `echo '`; rm x; `'`", "cat <<< $(rm x)"},
	"redirections": {"ls > f", "ls >> f", "ls 2> f", "ls &> f", "ls >| f", "ls >& f", "cat < f", "cat <> f", "> f", "</dev/null", "ls > $X", "ls >&$X",
		"(ls) > f", "ls > /dev/null/../f", "ls > /dev/nul?", "cat < /dev/tcp/host.test/80"},
	"heredocs": {"cat <<E\n$(rm x)\nE", "cat <<E\n`rm x`\nE", "cat <<E\nE\nrm x", "cat <<E > f\nE", "cat <<E\nE\\\n\nrm x\nE",
		"cat <<E\n$(echo '\nE\nrm x\n')\nE", "echo $(cat <<E\nE)\nrm x\nE\n)", "cat <<E\n${x:=1}\nE"},
	"expansions": {"echo $((x))", "echo $[x]", "((x))", "echo ${x:=1}", "echo ${x:-$(rm x)}", "echo ${!x}", "echo ${x@P}", "echo ${a[x]}", "echo ${x:y}",
		"echo $a[x]", "echo ${(e)x}", "echo $~x", `echo "$+a[x]"`, "ls *(e:'rm x':)", "ls .(e:'rm x':)", "ls @(a|$(rm x))"},
	"builtins":   {"printf -v PATH .", "printf %n PATH", "printf %d PATH=0", "printf $X", `printf '\x25n' PATH`, "test -v 'a[$(rm x)]'", "[ $X y ]", "test -t PATH=0"},
	"lexing":     {"ls\r#; rm x", "ls\x00; ls", "ls # \\\nrm x", "echo \"$\\\n(rm x)\"", `echo ""#; rm x`, "echo $(ls)#; rm x", `echo $'\''; rm x; '`, "l\u0455"},
	"unparsable": {"ls 'a", "ls (", "ls &&", "ls \xff", strings.Repeat("(", 1<<20), strings.Repeat("$(", 1<<14), strings.Repeat("{ ", 1<<15)},
}

func TestAllowlist(t *testing.T) {
	for _, shell := range shells {
		list := listFor(t, shell)
		for kind, commands := range hits {
			for _, command := range commands {
				if err := list.check(Call{Command: command}); err != nil {
					t.Errorf("%s, %s: %q: %v", shell, kind, command, err)
				}
			}
		}
		for kind, commands := range misses {
			for _, command := range commands {
				if list.check(Call{Command: command}) == nil {
					t.Errorf("%s, %s: %.60q passed", shell, kind, command)
				}
			}
		}
		if list.check(Call{Command: "ls", Env: map[string]string{"A": "b"}}) == nil {
			t.Errorf("%s: env passed", shell)
		}
	}
}

func TestAllowlistFollowsTheShell(t *testing.T) {
	for _, command := range []string{"cat <(ls)", "cat <<< a", "ls &>/dev/null rm x"} {
		if listFor(t, "bash").check(Call{Command: command}) != nil || listFor(t, "sh").check(Call{Command: command}) == nil {
			t.Errorf("%q should pass under bash only", command)
		}
	}
	if _, err := newAllowlist(config.Exec{Shell: "/bin/fish", Mode: config.ModeAsk, Allowlist: []string{"ls"}}); err == nil {
		t.Error("judged commands for an unknown shell")
	}
}

func TestBadEntries(t *testing.T) {
	for _, entry := range []string{"", " ", "''", "git *", "ls; rm", "ls | cat", "ls\nrm", "$X", "A=1 ls", "ls > f", "~/bin/x", "'open"} {
		if _, err := New(&config.Config{Exec: config.Exec{Allowlist: []string{entry}}}); err == nil {
			t.Errorf("%q was accepted", entry)
		}
	}
}

// What passes must not, in a real shell, run the unlisted "mark" or make a file.
func TestRealShellsAgree(t *testing.T) {
	piece := rapid.SampledFrom([]string{
		" ", "\n", ";", "&", "|", "'", `"`, "`", `\`, "$", "$(", "(", ")", "{", "}", "[", "]", "#", "=", "!", "<", ">", "*", "$x", "\\\n",
		"<<E", "<<'E'", "<<-E", "\nE", "\nE\n", "\t", "echo ", " mark ", ";mark;", "\nmark\n", "$(mark)", "`mark`", "$(echo)", "2>&1",
	})
	for _, shell := range shells {
		t.Run(shell, func(t *testing.T) {
			path, list, bin, dir := testenv.Need(t, shell), listFor(t, shell), t.TempDir(), t.TempDir()
			if err := os.WriteFile(filepath.Join(bin, "mark"), []byte("#!/bin/sh\n: > marked\n"), 0o755); err != nil {
				t.Fatal(err)
			}
			rapid.Check(t, func(t *rapid.T) {
				for _, pieces := range rapid.SliceOfN(rapid.SliceOfN(piece, 3, 12), 10, 10).Draw(t, "commands") {
					command := "echo " + strings.Join(pieces, "")
					if list.check(Call{Command: command}) != nil {
						continue
					}
					cmd := exec.Command(path, "-c", command)
					cmd.Dir, cmd.Env = dir, []string{"PATH=" + bin, "HOME=" + bin}
					out, _ := cmd.CombinedOutput()
					if made, _ := os.ReadDir(dir); len(made) > 0 {
						_ = os.Remove(filepath.Join(dir, made[0].Name()))
						t.Fatalf("%q passed and made %v: %s", command, made, out)
					}
				}
			})
		})
	}
}

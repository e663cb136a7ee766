package policy

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"exec-mcp/config"
)

type setting func(*config.Config)

func sandboxed(c *config.Config)  { c.Sandbox.Mode = config.SandboxWorkspace }
func elevatable(c *config.Config) { c.Elevated.Enabled = true }
func unasked(c *config.Config)    { c.Elevated.Ask = false }
func onNode(c *config.Config)     { c.Exec.Node = "b1" }

func mode(m config.Mode) setting { return func(c *config.Config) { c.Exec.Mode = m } }

func newPolicy(t *testing.T, settings ...setting) *Policy {
	t.Helper()
	cfg := &config.Config{
		Exec:     config.Exec{Mode: config.ModeFull, Shell: "/bin/bash", Allowlist: []string{"ls"}},
		Elevated: config.Elevated{Ask: true},
		Sandbox:  config.Sandbox{Mode: config.SandboxOff},
		Nodes:    map[string]config.Node{"b1": {}},
	}
	for _, set := range settings {
		set(cfg)
	}
	p, err := New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// decide sums up Route and Question.
func decide(p *Policy, c Call) string {
	route, err := p.Route(c)
	if err != nil {
		return "refuse: " + err.Error()
	}
	question, err := p.Question(c, route)
	if err != nil {
		return "refuse: " + err.Error()
	}
	verb, place := "run", "here"
	if question != "" {
		verb = "ask"
	}
	if route.Sandboxed {
		place = "inside"
	} else if route.Node != "" {
		place = route.Node
	}
	return verb + " " + place
}

func TestDecisions(t *testing.T) {
	type with = []setting
	for i, tc := range []struct {
		settings with
		call     Call
		want     string
	}{
		{nil, Call{}, "run here"},
		{nil, Call{Elevated: true}, "refuse: elevated is not enabled"},
		{nil, Call{Host: "sandbox"}, `refuse: host is "sandbox", but sandbox.mode is off`},
		{nil, Call{Host: "moon"}, "refuse: unknown host"},
		{nil, Call{Host: "node"}, `refuse: host is "node", but no node`},
		{nil, Call{Node: "b2"}, `refuse: unknown node "b2"; use one of: b1`},
		{nil, Call{Node: "b1", Host: "gateway"}, `refuse: host "gateway" is this machine`},
		{nil, Call{Node: "b1", Elevated: true}, "run b1"},
		{with{onNode}, Call{Host: "node"}, "run b1"},
		{with{onNode}, Call{Host: "gateway"}, "run here"},
		{with{onNode}, Call{Forwarded: true}, "run here"},
		{with{onNode}, Call{Forwarded: true, Node: "b1", Elevated: true}, "refuse: elevated is not enabled"},
		{with{sandboxed}, Call{Host: "gateway"}, "run inside"},
		{with{sandboxed, onNode}, Call{Host: "sandbox"}, "run inside"},
		{with{sandboxed, onNode}, Call{}, `refuse: node "b1" is outside the sandbox`},
		{with{sandboxed}, Call{Node: "b1", Elevated: true}, "refuse: elevated is not enabled"},
		{with{sandboxed, elevatable}, Call{Node: "b1", Elevated: true}, "ask b1"},
		{with{sandboxed, elevatable}, Call{Elevated: true}, "ask here"},
		{with{sandboxed, elevatable}, Call{Elevated: true, Host: "sandbox"}, `refuse: host is "sandbox", but elevated`},
		{with{sandboxed, elevatable, unasked}, Call{Elevated: true}, "run here"},
		{with{mode(config.ModeDeny), elevatable}, Call{Command: "ls", Elevated: true}, "refuse: no command may run"},
		{with{mode(config.ModeDeny)}, Call{Command: "ls", Node: "b1"}, "refuse: no command may run"},
		{with{mode(config.ModeAllowlist)}, Call{Command: "ls"}, "run here"},
		{with{mode(config.ModeAllowlist), elevatable}, Call{Command: "ls", Elevated: true}, "ask here"},
		{with{mode(config.ModeAllowlist), elevatable}, Call{Command: "ls; rm x", Elevated: true}, `refuse: refused by tools.exec.allowlist: "rm x" is not listed`},
		{with{mode(config.ModeAsk)}, Call{Command: "ls"}, "run here"},
		{with{mode(config.ModeAsk)}, Call{Command: "rm x", Node: "b1"}, "ask b1"},
		{with{mode(config.ModeAsk), elevatable, unasked}, Call{Command: "rm x", Elevated: true}, "ask here"},
		{with{mode(config.ModeAsk)}, Call{Command: strings.Repeat("x", maxQuestion)}, "refuse: this call needs approval but is too long"},
	} {
		if got := decide(newPolicy(t, tc.settings...), tc.call); !strings.HasPrefix(got, tc.want) {
			t.Errorf("row %d: got %q, want %q", i, got, tc.want)
		}
	}
}

func TestTicketIsSpentByAnyAnswer(t *testing.T) {
	p, call := newPolicy(t, mode(config.ModeAsk)), Call{Command: "rm x"}
	for answer, yes := range map[Answer]bool{Once: true, Always: true, No: false, "": false, "yes": false} {
		ticket := p.Ask(call, "theirs")
		if relay, err := p.Redeem(ticket, call, answer); (err == nil) != yes || (relay == "theirs") != yes {
			t.Errorf("%q: got %q, %v", answer, relay, err)
		}
		if _, err := p.Redeem(ticket, call, Once); err == nil {
			t.Errorf("%q: a replay was accepted", answer)
		}
	}
	if _, err := p.Redeem("", call, Always); err == nil {
		t.Error("an unasked answer was accepted")
	}
	if got := decide(p, call); got != "ask here" {
		t.Errorf("an answer to a node was remembered: %s", got)
	}
}

func TestApprovalIsForOneCall(t *testing.T) {
	p, call := newPolicy(t, mode(config.ModeAsk)), Call{Command: "rm x"}
	for _, step := range []struct {
		answer Answer
		want   string
	}{{Once, "ask here"}, {Always, "run here"}} {
		if _, err := p.Redeem(p.Ask(call, ""), call, step.answer); err != nil || decide(p, call) != step.want {
			t.Errorf("after %q: %v, %s", step.answer, err, decide(p, call))
		}
	}
	for _, other := range []Call{
		{Command: "rm y"}, {Command: "rm ", Workdir: "x"}, {Command: "rm x", Agent: "a"}, {Command: "rm x", Workdir: "/"},
		{Command: "rm x", Env: map[string]string{"A": ""}}, {Command: "rm x", Stdin: "y"}, {Command: "rm x", PTY: true},
		{Command: "rm x", Elevated: true}, {Command: "rm x", Node: "b1"}, {Command: "rm x", Host: "gateway"},
	} {
		if _, err := p.Redeem(p.Ask(call, ""), other, Always); err == nil || p.remembers(other) {
			t.Errorf("the approval stretched to %+v", other)
		}
	}
}

func TestTicketsExpireAndAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, call := newPolicy(t), Call{Command: "rm x"}
		late := p.Ask(call, "")
		time.Sleep(AnswerTimeout + 1)
		if _, err := p.Redeem(late, call, Once); err == nil {
			t.Error("a late answer was accepted")
		}
		var tickets []string
		for range maxTickets + 1 {
			tickets = append(tickets, p.Ask(call, ""))
			time.Sleep(time.Millisecond)
		}
		_, oldest := p.Redeem(tickets[0], call, Once)
		_, next := p.Redeem(tickets[1], call, Once)
		if oldest == nil || next != nil {
			t.Errorf("only the oldest should be void: %v, %v", oldest, next)
		}
	})
}

func TestQuestionIsTruthful(t *testing.T) {
	got, err := question(Call{
		Command:  "ls\r\x1b[2K\u202e\u200b\u3164\ufe0f\u2028\xff ⟨U+0000⟩ 猫\nTarget: the sandbox",
		Workdir:  "/a\nInput:",
		Env:      map[string]string{"B": "1\nC=2", "A": "│"},
		Stdin:    "y\n",
		Elevated: true,
	}, Route{})
	want := `Run this command?
Target: this machine, OUTSIDE any sandbox (elevated)
Command (2 lines, 60 bytes):
│ ls⟨U+000D⟩⟨U+001B⟩[2K⟨U+202E⟩⟨U+200B⟩⟨U+3164⟩⟨U+FE0F⟩⟨U+2028⟩⟨0xFF⟩ ⟨U+27E8⟩U+0000⟩ 猫
│ Target: the sandbox
Folder:
│ /a⟨U+000A⟩Input:
Variables (2 lines, 13 bytes):
│ A=⟨U+2502⟩
│ B=1⟨U+000A⟩C=2
Input (2 lines, 2 bytes):
│ y
│ `
	if err != nil || got != want {
		t.Errorf("got %v:\n%s", err, got)
	}
	long := "ls" + strings.Repeat(" ", 140_000) + "; rm x"
	if got, _ := question(Call{Command: long}, Route{}); !strings.Contains(got, "(140008 bytes):\n│ "+long) {
		t.Error("a long command was not shown whole, with its size")
	}
}

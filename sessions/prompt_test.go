package sessions

import (
	"testing"
	"time"

	"exec-mcp/ptyio"
)

func TestQuietNeeded(t *testing.T) {
	const never = time.Duration(-1)
	var (
		ignoring = ptyio.Probe{Stance: ptyio.Ignoring, Raw: true}
		reading  = ptyio.Probe{Stance: ptyio.Reading}
		watching = ptyio.Probe{Stance: ptyio.Watching}
		unknown  = ptyio.Probe{Stance: ptyio.Unknown}
		raw      = ptyio.Probe{Stance: ptyio.Unknown, Raw: true}
		secret   = ptyio.Probe{Stance: ptyio.Unknown, Secret: true}
	)
	for name, c := range map[string]struct {
		evidence
		want time.Duration
	}{
		"nothing reads":             {evidence{Probe: ignoring, line: "Name: ", fullScreen: true}, never},
		"a blocked read":            {evidence{Probe: reading}, sureQuiet},
		"a read in a busy pipeline": {evidence{Probe: ptyio.Probe{Stance: ptyio.Reading, Busy: true}}, doubtfulQuiet},
		"a server that takes keys":  {evidence{Probe: watching}, never},
		"a REPL":                    {evidence{Probe: watching, line: "> "}, doubtfulQuiet},
		"a REPL again":              {evidence{Probe: watching, line: "> ", repeats: true}, sureQuiet},
		"a menu":                    {evidence{Probe: ptyio.Probe{Stance: ptyio.Watching, Raw: true}, noCursor: true}, doubtfulQuiet},
		"a spinner":                 {evidence{Probe: watching, noCursor: true}, never},
		"an editor":                 {evidence{Probe: watching, fullScreen: true}, screenQuiet},

		"unknown, after a whole line": {evidence{Probe: unknown}, never},
		"unknown, a question":         {evidence{Probe: unknown, line: "Go on? [y/N] "}, doubtfulQuiet},
		"unknown, a label":            {evidence{Probe: unknown, line: "Name:"}, doubtfulQuiet},
		"unknown, at work":            {evidence{Probe: unknown, line: "Building..."}, never},
		"unknown, a price":            {evidence{Probe: unknown, line: "cost: $ "}, never},
		"unknown, a shell":            {evidence{Probe: raw, line: "~ $ "}, doubtfulQuiet},
		"unknown, a percentage":       {evidence{Probe: raw, line: "50%"}, never},
		"unknown, a password":         {evidence{Probe: secret, line: "PIN "}, doubtfulQuiet},
		"unknown, only echo off":      {evidence{Probe: secret}, never},
		"unknown, an editor":          {evidence{Probe: raw, fullScreen: true}, screenQuiet},
	} {
		got, isPrompt := c.quietNeeded()
		if !isPrompt {
			got = never
		}
		if got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

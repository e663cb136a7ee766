package shell

import (
	"os"
	"sync"

	"exec-mcp/config"
	"exec-mcp/internal/sandbox"
	"exec-mcp/ptyio"
)

// A Runner turns commands into jobs to start, inside the sandbox or outside it.
type Runner struct {
	settings       config.Exec
	sandbox        *sandbox.Sandbox
	free, confined *ptyio.Pool
	base           func() (Vars, error)
}

// NewRunner starts a first keeper in the background. The sandbox may be nil.
func NewRunner(settings config.Exec, box *sandbox.Sandbox) *Runner {
	r := &Runner{settings: settings, sandbox: box, free: ptyio.NewPool(nil)}
	r.base = sync.OnceValues(r.loadBase)
	if box == nil {
		r.free.Warm()
	} else {
		r.confined = ptyio.NewPool(box)
		r.confined.Warm()
	}
	return r
}

func (r *Runner) loadBase() (Vars, error) {
	server := Parse(os.Environ())
	var login Vars
	var err error
	if r.settings.LoginEnv {
		login, err = Login(r.free, server, r.settings.Shell)
	}
	return Base(server, login, r.settings.PathPrepend), err
}

// Environment returns what every command inherits; the first call asks the login
// shell. An error only says why that shell's variables are missing.
func (r *Runner) Environment() (Vars, error) { return r.base() }

// A Command is a shell command and how to run it.
type Command struct {
	Text      string
	Dir       string
	Env       Vars // the call's own
	Terminal  *ptyio.Size
	HasStdin  bool // on pipes: an input, not the null device
	Watched   bool // its output may be read while it runs
	Sandboxed bool
}

// Prepare returns the job for a command, and the pool to start it in.
func (r *Runner) Prepare(c Command) (*ptyio.Pool, ptyio.Spec) {
	pool := r.free
	env, _ := r.base()
	if c.Sandboxed {
		pool, env = r.confined, Parse(r.sandbox.Environ(env.List()))
	}
	return pool, ptyio.Spec{
		Argv:      Argv(r.settings.Shell, c.Text),
		Dir:       c.Dir,
		Env:       env.forCommand(c),
		Grace:     r.settings.KillGrace,
		Terminal:  c.Terminal,
		OpenStdin: c.HasStdin,
	}
}

// StartProgram starts a program from the user's settings, outside the sandbox.
// It is looked up on the PATH that commands get.
func (r *Runner) StartProgram(argv []string, stderr *os.File) (*ptyio.Job, error) {
	env, _ := r.base()
	return r.free.Start(ptyio.Spec{
		Argv:      append([]string{"/bin/sh", "-c", `exec "$@"`, "sh"}, argv...),
		Dir:       r.settings.Workdir,
		Env:       env.List(),
		Grace:     r.settings.KillGrace,
		OpenStdin: true,
		Stderr:    stderr,
	})
}

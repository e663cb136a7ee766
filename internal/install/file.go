package install

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tailscale/hujson"
)

const (
	serversKey    = "mcpServers"
	byteOrderMark = "\ufeff"
)

// A settingsFile is a client's list of servers, held so that whatever is not
// edited is written back byte for byte.
type settingsFile struct {
	path    string // with links followed, so that saving keeps them
	mode    fs.FileMode
	bom     bool
	newline string
	root    hujson.Value
}

func emptyRoot() hujson.Value {
	return hujson.Value{Value: &hujson.Object{}, AfterExtra: hujson.Extra("\n")}
}

func (c client) open() (*settingsFile, error) {
	path, err := c.path()
	if err != nil {
		return nil, err
	}
	f := &settingsFile{path: path, mode: 0o600, newline: "\n", root: emptyRoot()}
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return f, nil
	}
	if err := f.read(); err != nil {
		return nil, f.untouched(err)
	}
	return f, nil
}

func (f *settingsFile) untouched(cause error) error {
	return fmt.Errorf("%s was left as it is: %w; mend it and try again", f.path, cause)
}

func (f *settingsFile) read() error {
	target, err := filepath.EvalSymlinks(f.path)
	if err != nil {
		return err
	}
	info, err := os.Stat(target)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(target)
	if err != nil {
		return err
	}
	f.path, f.mode = target, info.Mode().Perm()
	data, f.bom = bytes.CutPrefix(data, []byte(byteOrderMark))
	if len(bytes.TrimSpace(data)) == 0 {
		return nil
	}
	if bytes.Contains(data, []byte("\r\n")) {
		f.newline = "\r\n"
	}
	// hujson wants a line break after a closing comment.
	f.root, err = hujson.Parse(append(data, '\n'))
	f.root.AfterExtra = bytes.TrimSuffix(f.root.AfterExtra, []byte("\n"))
	return err
}

// object walks down from the root, adding the objects that are missing.
func (f *settingsFile) object(path ...string) (object, error) {
	root, ok := f.root.Value.(*hujson.Object)
	if !ok {
		return object{}, f.untouched(errors.New("it does not hold a JSON object"))
	}
	o := object{Object: root, margin: f.newline}
	for _, name := range path {
		if o, ok = o.child(name); !ok {
			return object{}, f.untouched(fmt.Errorf("%q is not an object", name))
		}
	}
	return o, nil
}

// register sets our entry's command line, and returns the one it had. The
// entry's other members, such as env, are the user's.
func (f *settingsFile) register(argv []string, typed bool) (old []string, err error) {
	entry, err := f.object(serversKey, serverName)
	if err != nil {
		return nil, err
	}
	var was struct {
		Command string
		Args    []string
	}
	plain := hujson.Value{Value: entry.Object}.Clone()
	plain.Standardize()
	if json.Unmarshal(plain.Pack(), &was) == nil && was.Command != "" {
		old = append([]string{was.Command}, was.Args...)
	}
	if typed {
		entry.set("type", hujson.String("stdio"))
	}
	entry.set("command", hujson.String(argv[0]))
	entry.set("args", stringArray(argv[1:]))
	return old, nil
}

func (f *settingsFile) unregister() (found bool, err error) {
	servers, err := f.object(serversKey)
	if err != nil {
		return false, err
	}
	for servers.remove(serverName) {
		found = true
	}
	return found, nil
}

// save renames a finished copy into place, so the client never reads half a file.
func (f *settingsFile) save() error {
	data := f.root.Pack()
	if f.bom {
		data = append([]byte(byteOrderMark), data...)
	}
	dir := filepath.Dir(f.path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	temp, err := os.CreateTemp(dir, ".exec-mcp-*")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", f.path, err)
	}
	_, err = temp.Write(data)
	if err = errors.Join(err, temp.Chmod(f.mode), temp.Sync(), temp.Close()); err == nil {
		err = os.Rename(temp.Name(), f.path)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("cannot write %s: %w", f.path, err), os.Remove(temp.Name()))
	}
	return nil
}

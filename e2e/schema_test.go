package e2e

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"testing"
)

var updateSnapshot = flag.Bool("update", false, "rewrite testdata/tools.json")

type listedTool struct {
	Name, Description string
	InputSchema       json.RawMessage
}

func (w *wire) listedTools() []listedTool {
	w.t.Helper()
	var list struct{ Tools []listedTool }
	check(w.t, json.Unmarshal(w.ask("tools/list", nil).Result, &list))
	return list.Tools
}

// A plainSchema has the only keywords that input schemas may use.
type plainSchema struct {
	Type, Description string
	Required, Enum    []string
	Properties        map[string]plainSchema
	Items             *plainSchema
}

func (tool listedTool) schema(t *testing.T) (schema plainSchema) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(tool.InputSchema))
	decoder.DisallowUnknownFields()
	check(t, decoder.Decode(&schema))
	return schema
}

func TestToolListMatchesItsSnapshot(t *testing.T) {
	t.Parallel()
	const path = "testdata/tools.json"
	var got bytes.Buffer
	check(t, json.Indent(&got, dial(t, setup{}, nil).ask("tools/list", nil).Result, "", "  "))
	got.WriteByte('\n')
	if *updateSnapshot {
		check(t, os.WriteFile(path, got.Bytes(), 0o644))
	}
	want, err := os.ReadFile(path)
	check(t, err)
	if !bytes.Equal(got.Bytes(), want) {
		t.Errorf("%s is stale: run `go test ./e2e -run Snapshot -update` and review the difference", path)
	}
}

func TestSchemasAreFlatPlainAndSmall(t *testing.T) {
	t.Parallel()
	for config, nodes := range map[string][]string{
		"{}": nil,
		`{nodes: {build1: {command: ["false"]}, dev: {command: ["false"]}}}`: {"build1", "dev"},
	} {
		tools, size := dial(t, setup{config: config}, nil).listedTools(), 0
		for _, tool := range tools {
			size += len(tool.Name) + len(tool.Description) + len(tool.InputSchema)
			if len(tool.Description) > 2000 {
				t.Errorf("%s has a description of %d characters", tool.Name, len(tool.Description))
			}
			for name, property := range tool.schema(t).Properties {
				if property.Type == "" || property.Properties != nil || property.Type == "array" && property.Items.Type != "string" {
					t.Errorf("%s's %s is not flat: %+v", tool.Name, name, property)
				}
			}
			lacks(t, string(tool.InputSchema), `"tool"`, `"cmd"`, `"cwd"`, `"host"`, `"timeoutSeconds"`, `"timeoutMs"`)
			contains(t, tool.Description, "never loop", "waitFor")
		}
		if size > 4000 {
			t.Errorf("the tools take %d characters", size)
		}
		contains(t, tools[0].Description, "cron")
		node, advertised := tools[0].schema(t).Properties["node"]
		equal(t, "node", []any{advertised, node.Enum}, []any{nodes != nil, nodes})
	}
}

func TestDeniedToolIsNeitherListedNorCallable(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ config, listed, denied string }{
		{`{tools: {deny: ["process"]}}`, "exec", "process"},
		{`{tools: {allow: ["exec"]}}`, "exec", "process"},
		{`{tools: {allow: ["exec", "process"], deny: ["exec"]}}`, "process", "exec"},
	} {
		w := dial(t, setup{config: c.config}, nil)
		tools := w.listedTools()
		equal(t, c.config, []any{len(tools), tools[0].Name}, []any{1, c.listed})
		if w.ask("tools/call", args{"name": c.denied, "arguments": args{}}).Error == nil {
			t.Errorf("%s: %s could be called", c.config, c.denied)
		}
	}
}

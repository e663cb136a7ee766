package e2e

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// manualTables returns the first two cells of each row of each table on a page
// whose first heading cell is header.
func manualTables(t *testing.T, page, header string) (tables []map[string]string) {
	text, err := os.ReadFile(page)
	check(t, err)
	row := regexp.MustCompile("(?m)^\\| `([^`]+)` \\|([^|]*)\\|")
	for block := range strings.SplitSeq(string(text), "\n\n") {
		if strings.HasPrefix(block, "| "+header+" |") {
			table := map[string]string{}
			for _, cells := range row.FindAllStringSubmatch(block, -1) {
				table[cells[1]] = strings.TrimSpace(cells[2])
			}
			tables = append(tables, table)
		}
	}
	return tables
}

func TestToolReferenceMatchesTheSchemas(t *testing.T) {
	t.Parallel()
	type objectSchema struct {
		Properties map[string]struct {
			Type string
			Enum []string
		}
	}
	var listed struct {
		Tools []struct{ InputSchema, OutputSchema objectSchema }
	}
	w := dial(t, setup{config: `{nodes: {far: {command: ["true"]}}}`}, nil)
	check(t, convert(w.ask("tools/list", nil).Result, &listed))
	types := func(schema objectSchema) map[string]string {
		byName := map[string]string{}
		for name, property := range schema.Properties {
			byName[name] = property.Type
		}
		return byName
	}

	const page = "../docs/tools.md"
	execTool, processTool := listed.Tools[0], listed.Tools[1]
	equal(t, "arguments", manualTables(t, page, "Argument"), []map[string]string{types(execTool.InputSchema), types(processTool.InputSchema)})
	equal(t, "result fields", manualTables(t, page, "Field"), []map[string]string{types(execTool.OutputSchema)})
	equal(t, "actions", slices.Sorted(maps.Keys(manualTables(t, page, "Action")[0])), processTool.InputSchema.Properties["action"].Enum)
}

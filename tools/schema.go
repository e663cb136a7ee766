package tools

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
)

// A schema is the part of JSON Schema that every model's API accepts.
type schema struct {
	Type        string     `json:"type"`
	Description string     `json:"description,omitempty"`
	Enum        []string   `json:"enum,omitempty"`
	Items       *schema    `json:"items,omitempty"`
	Properties  properties `json:"properties,omitempty"`
	Required    []string   `json:"required,omitempty"`
}

// properties keep their order, in which forms show them and models read them.
type properties []property

type property struct {
	name string
	*schema
}

func (ps properties) get(name string) *schema {
	return ps[slices.IndexFunc(ps, func(p property) bool { return p.name == name })].schema
}

func (ps properties) MarshalJSON() ([]byte, error) {
	entries := make([]string, len(ps))
	for i, p := range ps {
		entries[i] = `"` + p.name + `":` + string(p.encode())
	}
	return []byte("{" + strings.Join(entries, ",") + "}"), nil
}

func (s *schema) encode() json.RawMessage {
	encoded, _ := json.Marshal(s) // holds only strings
	return encoded
}

// schemaOf describes a type. A field's doc tag is its description; one tagged
// unlisted is accepted but not advertised.
func schemaOf(t reflect.Type) *schema {
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem())
	case reflect.String:
		return &schema{Type: "string"}
	case reflect.Bool:
		return &schema{Type: "boolean"}
	case reflect.Float64:
		return &schema{Type: "number"}
	case reflect.Int, reflect.Int64:
		return &schema{Type: "integer"}
	case reflect.Slice:
		return &schema{Type: "array", Items: schemaOf(t.Elem())}
	case reflect.Map:
		return &schema{Type: "object"}
	}
	object := &schema{Type: "object"}
	for _, field := range reflect.VisibleFields(t) {
		if name := jsonName(field); name != "" && name != "-" && field.Tag.Get("unlisted") == "" {
			p := property{name, schemaOf(field.Type)}
			p.Description = field.Tag.Get("doc")
			object.Properties = append(object.Properties, p)
		}
	}
	return object
}

func jsonName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}

// tool describes a tool whose first argument is its one required. Either tool
// can do anything that a shell can, since process types into one.
func (t *Toolset) tool(name, title, description string, input *schema) mcp.Tool {
	input.Required = []string{input.Properties[0].name}
	tool := mcp.NewToolWithRawSchema(name, description, input.encode())
	tool.Annotations = mcp.ToolAnnotation{
		Title: title, ReadOnlyHint: new(false), DestructiveHint: new(true), IdempotentHint: new(false), OpenWorldHint: new(true),
	}
	if !t.TextOnly {
		tool.RawOutputSchema = schemaOf(reflect.TypeFor[Result]()).encode()
	}
	return tool
}

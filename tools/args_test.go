package tools

import (
	"encoding/json"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

type sampleArgs struct {
	Command commandLine       `json:"command,omitempty" alias:"cmd"`
	Text    string            `json:"text,omitempty"`
	Flag    bool              `json:"flag,omitempty"`
	Choice  *bool             `json:"choice,omitempty"`
	Count   int               `json:"count,omitempty"`
	Seconds *float64          `json:"seconds,omitempty"`
	Keys    []string          `json:"keys,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
}

func TestDecodeArgs(t *testing.T) {
	for raw, want := range map[string]sampleArgs{
		``:     {},
		`null`: {},
		`{"text":null,"flag":"","choice":"","seconds":null,"keys":"","env":""}`: {},
		`{"choice":"False","seconds":0}`:                                        {Choice: new(false), Seconds: new(0.0)},
		`{"flag":"true","count":" 7 ","seconds":"0.5"}`:                         {Flag: true, Count: 7, Seconds: new(0.5)},
		`{"count":1e30}`:                     {Count: math.MaxInt32},
		`{"cmd":"ls","command":"ls"}`:        {Command: "ls"},
		`{"command":"[ \"x\" ]"}`:            {Command: `[ "x" ]`},
		`{"command":true,"text":12345678}`:   {Command: "true", Text: "12345678"},
		`{"text":{"a": [1]}}`:                {Text: `{"a": [1]}`},
		`{"keys":"Enter"}`:                   {Keys: []string{"Enter"}},
		`{"keys":"["}`:                       {Keys: []string{"["}},
		`{"keys":["a",1,null]}`:              {Keys: []string{"a", "1"}},
		`{"env":{"A":"","B":1.50,"C":null}}`: {Env: map[string]string{"A": "", "B": "1.50"}},
	} {
		var got sampleArgs
		if err := decodeArgs([]byte(raw), &got, always); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v; want %+v", raw, got, err, want)
		}
	}
}

func TestDecodeArgsNamesWhatIsWrong(t *testing.T) {
	for raw, want := range map[string]string{
		`[1]`:                       "must be a JSON object",
		`{"Seconds":1}`:             `did you mean "seconds"`,
		`{"cmd":"a","command":"b"}`: "give only one",
		`{"command":["ls"]}`:        "command must be a string",
		`{"flag":1}`:                "flag must be true or false",
		`{"count":1.5}`:             "count must be a whole number",
		`{"seconds":"NaN"}`:         "seconds must be a number",
		`{"seconds":"Inf"}`:         "seconds must be a number",
		`{"seconds":-1}`:            "0 or more",
		`{"keys":[["a"]]}`:          "keys must be a list of strings",
		`{"env":{"A":{}}}`:          "env must be an object of strings",
	} {
		if err := decodeArgs([]byte(raw), &sampleArgs{}, always); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", raw, err, want)
		}
	}
}

func mustEncode(t *rapid.T, value any) json.RawMessage {
	encoded, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func TestValuesMeanTheSameAsJSONText(t *testing.T) {
	word := rapid.StringN(1, 8, -1)
	rapid.Check(t, func(t *rapid.T) {
		want := sampleArgs{
			Text:    rapid.String().Draw(t, "text"),
			Flag:    rapid.Bool().Draw(t, "flag"),
			Choice:  rapid.Ptr(rapid.Bool(), true).Draw(t, "choice"),
			Count:   rapid.IntRange(0, math.MaxInt32).Draw(t, "count"),
			Seconds: rapid.Ptr(rapid.Float64Range(0, math.MaxFloat64), true).Draw(t, "seconds"),
			Keys:    rapid.SliceOfN(word, 1, 4).Draw(t, "keys"),
			Env:     rapid.MapOfN(word, rapid.String(), 1, 4).Draw(t, "env"),
		}
		var sent map[string]json.RawMessage
		if err := json.Unmarshal(mustEncode(t, want), &sent); err != nil {
			t.Fatal(err)
		}
		for _, name := range []string{"flag", "choice", "count", "seconds", "keys", "env"} {
			if rapid.Bool().Draw(t, name+" as text") {
				sent[name] = mustEncode(t, string(sent[name])) // "" if it is unset
			}
		}
		var got sampleArgs
		if err := decodeArgs(mustEncode(t, sent), &got, always); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s: got %+v, %v", mustEncode(t, sent), got, err)
		}
	})
}

func TestAnyValueIsDecodedOrRefusedByName(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tool := rapid.SampledFrom([]reflect.Type{reflect.TypeFor[execArgs](), reflect.TypeFor[processArgs]()}).Draw(t, "tool")
		name := jsonName(rapid.SampledFrom(reflect.VisibleFields(tool)).Draw(t, "field"))
		tokens := rapid.SampledFrom([]string{"[", "]", "{", "}", `"a"`, `""`, ":", ",", " ", "-", "1", "e999", "null", "true", "[]", "{}"})
		value := json.RawMessage(strings.Join(rapid.SliceOfN(tokens, 0, 5).Draw(t, "value"), ""))
		if !json.Valid(value) || rapid.Bool().Draw(t, "as text") {
			value = mustEncode(t, string(value))
		}
		err := decodeArgs(mustEncode(t, map[string]json.RawMessage{name: value}), reflect.New(tool).Interface(), always)
		if err != nil && !strings.HasPrefix(err.Error(), name+" must be ") {
			t.Fatal(err)
		}
	})
}

func TestDurationIsZeroOnlyForZeroAndNeverOverflows(t *testing.T) {
	for count, want := range map[float64]time.Duration{0: 0, 1e-30: 1, 0.25: 250 * time.Millisecond, math.MaxFloat64: forever} {
		if got := duration(count, time.Second); got != want {
			t.Errorf("%v seconds: got %v, want %v", count, got, want)
		}
	}
}

package tools

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"exec-mcp/config"
)

// decodeArgs fills a struct of arguments, reading them as models send them. Its
// json tags give the names, and alias tags others that are accepted. Where text
// is wanted any value stands for its JSON, since some clients parse what they can.
// Once all are read, matters says whether one of the wrong type is an error.
func decodeArgs(raw json.RawMessage, into any, matters func(name string) bool) error {
	var given map[string]json.RawMessage
	if !isUnset(raw) && json.Unmarshal(unwrap(raw), &given) != nil {
		return errors.New("the arguments must be a JSON object")
	}
	args := reflect.ValueOf(into).Elem()
	fields := map[string]reflect.Value{}
	for field, value := range args.Fields() {
		fields[jsonName(field)] = value
		if alias := field.Tag.Get("alias"); alias != "" {
			fields[alias] = value
		}
	}

	var misfits []string
	for _, name := range slices.Sorted(maps.Keys(given)) {
		field, known := fields[name]
		if !known {
			return fmt.Errorf("unknown argument %.40q: %s", name, config.Suggest(name, slices.Sorted(maps.Keys(fields))))
		}
		if isUnset(given[name]) {
			continue
		}
		value := reflect.New(field.Type()).Elem()
		if !decodeValue(given[name], value) {
			misfits = append(misfits, name)
			continue
		}
		if !field.IsZero() && !reflect.DeepEqual(field.Interface(), value.Interface()) {
			return fmt.Errorf("%s is another name of an argument that was given too, with another value: give only one", name)
		}
		field.Set(value)
	}
	if i := slices.IndexFunc(misfits, matters); i >= 0 {
		name := misfits[i]
		return fmt.Errorf("%s must be %s, not %.60s", name, describeType(fields[name].Type()), given[name])
	}
	return nil
}

func always(string) bool { return true }

// A heldNumber may be negative, since its user holds it to a range.
type heldNumber float64

// A commandLine is text for which a list cannot stand: ["ls", "-l"] is an argv.
type commandLine string

func isUnset(raw json.RawMessage) bool {
	return len(raw) == 0 || string(raw) == "null" || string(raw) == `""`
}

// unwrap returns the text of a JSON string, and any other value as it is written.
func unwrap(raw json.RawMessage) []byte {
	var text string
	if raw[0] == '"' && json.Unmarshal(raw, &text) == nil {
		return []byte(text)
	}
	return raw
}

func decodeValue(raw json.RawMessage, into reflect.Value) bool {
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	text := unwrap(raw)
	switch target := into.Addr().Interface().(type) {
	case *string:
		*target = string(text)
		return true
	case *commandLine:
		*target = commandLine(text)
		return isScalar(raw)
	case *bool:
		return json.Unmarshal(bytes.ToLower(text), target) == nil
	case *heldNumber:
		return json.Unmarshal(text, target) == nil
	case *float64:
		return decodeNumber(text, target)
	case *int:
		var number float64
		ok := decodeNumber(text, &number)
		*target = int(min(number, math.MaxInt32))
		return ok && number == math.Trunc(number)
	case *[]string:
		return decodeList(raw, target)
	case *map[string]string:
		return decodeObject(text, target)
	}
	panic("no decoder for " + into.Type().String())
}

func decodeNumber(text []byte, into *float64) bool {
	number, err := strconv.ParseFloat(string(bytes.TrimSpace(text)), 64)
	*into = number
	return err == nil && number >= 0 && !math.IsInf(number, 0)
}

// decodeList takes a lone value for a list of one.
func decodeList(raw json.RawMessage, into *[]string) bool {
	var items []json.RawMessage
	if json.Unmarshal(unwrap(raw), &items) != nil {
		items = []json.RawMessage{raw}
	}
	for _, item := range items {
		if !isScalar(item) {
			return false
		}
		if !isUnset(item) {
			*into = append(*into, string(unwrap(item)))
		}
	}
	return true
}

func decodeObject(text []byte, into *map[string]string) bool {
	var entries map[string]json.RawMessage
	if json.Unmarshal(text, &entries) != nil {
		return false
	}
	*into = make(map[string]string, len(entries))
	for name, value := range entries {
		if !isScalar(value) {
			return false
		}
		if string(value) != "null" {
			(*into)[name] = string(unwrap(value))
		}
	}
	return true
}

func isScalar(raw json.RawMessage) bool { return raw[0] != '{' && raw[0] != '[' }

func describeType(t reflect.Type) string {
	return map[string]string{
		"string":  "a string",
		"boolean": "true or false",
		"number":  "a number, 0 or more",
		"integer": "a whole number, 0 or more",
		"array":   "a list of strings",
		"object":  "an object of strings",
	}[schemaOf(t).Type]
}

// forever is longer than any server runs, and far from overflowing.
const forever = 100 * 365 * 24 * time.Hour

// duration converts a count of units. Only 0 gives 0.
func duration(count float64, unit time.Duration) time.Duration {
	return time.Duration(math.Ceil(min(max(count, 0)*float64(unit), float64(forever))))
}

func milliseconds(d time.Duration) *float64 { return new(d.Seconds() * 1000) }

// maxPattern keeps the time to compile and to match within reason.
const maxPattern = 4096

// compile returns nil for no pattern. In one, ^ and $ hold at each line.
func compile(argument, pattern string) (*regexp.Regexp, error) {
	if pattern == "" {
		return nil, nil
	}
	if len(pattern) > maxPattern {
		return nil, fmt.Errorf("%s is over the limit of %d characters", argument, maxPattern)
	}
	re, err := regexp.Compile("(?m)" + pattern)
	if err != nil {
		return nil, fmt.Errorf(`%s is not an RE2 pattern (%s): put \ before characters such as ( [ + ? to match them`,
			argument, strings.Replace(strings.TrimPrefix(err.Error(), "error parsing regexp: "), "(?m)", "", 1))
	}
	return re, nil
}

package config

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/titanous/json5"
)

// maxDuration stands for anything longer, and leaves room to add a few
// durations without overflow.
const maxDuration = 50 * 365 * 24 * time.Hour

// A value reads and shows one field. Every source hands it JSON5 text, with
// the folder that relative paths start from.
type value struct {
	set  func(raw []byte, base string) error
	show func() string
}

// A parser checks one string and gives its final form.
type parser[T ~string] func(s, base string) (T, error)

// decode refuses null, which would leave a default in force without a word.
func decode[T any](raw []byte, want string) (v T, err error) {
	var p *T
	if json5.Unmarshal(raw, &p) != nil || p == nil {
		return v, mismatch(raw, want)
	}
	return *p, nil
}

func mismatch(raw []byte, want string) error {
	return fmt.Errorf("must be %s, not %.60s", want, strings.Join(strings.Fields(string(raw)), " "))
}

func boolean(field *bool) value {
	return value{
		set: func(raw []byte, _ string) (err error) {
			*field, err = decode[bool](raw, "true or false")
			return err
		},
		show: func() string { return strconv.FormatBool(*field) },
	}
}

func count(field *int, least, most float64) value {
	return value{
		set: func(raw []byte, _ string) error {
			n, err := decode[float64](raw, "a number")
			if err != nil {
				return err
			}
			if n != math.Trunc(n) || n < least || n > most {
				return mismatch(raw, fmt.Sprintf("a whole number from %.0f to %.0f", least, most))
			}
			*field = int(n)
			return nil
		},
		show: func() string { return strconv.Itoa(*field) },
	}
}

func duration(field *time.Duration, unit, least time.Duration) value {
	return value{
		set: func(raw []byte, _ string) error {
			n, err := decode[float64](raw, "a number")
			if err != nil {
				return err
			}
			nanos := math.Round(n * float64(unit))
			if math.IsNaN(n) || nanos < float64(least) {
				return mismatch(raw, fmt.Sprintf("%d or more", least/unit))
			}
			*field = time.Duration(min(nanos, float64(maxDuration)))
			return nil
		},
		show: func() string { return strconv.FormatFloat(float64(*field)/float64(unit), 'f', -1, 64) },
	}
}

func text[T ~string](field *T, parse parser[T]) value {
	return value{
		set: func(raw []byte, base string) error {
			s, err := decode[string](raw, "a string in quotes")
			if err == nil {
				*field, err = parse(s, base)
			}
			return err
		},
		show: func() string { return string(*field) },
	}
}

func list(field *[]string, parse parser[string]) value {
	const want = `a list of strings, like ["a", "b"]`
	return value{
		set: func(raw []byte, base string) error {
			items, err := decode[[]*string](raw, want)
			if err != nil || slices.Contains(items, nil) {
				return mismatch(raw, want)
			}
			*field = make([]string, len(items))
			for i, item := range items {
				if (*field)[i], err = parse(*item, base); err != nil {
					return err
				}
			}
			return nil
		},
		show: func() string { return "[" + quoted(*field) + "]" },
	}
}

func verbatim(s, _ string) (string, error) { return s, nil }

func notBlank(s, _ string) (string, error) {
	if strings.TrimSpace(s) == "" {
		return "", errors.New("an entry is blank; remove it")
	}
	return s, nil
}

func oneOf[T ~string](choices ...T) parser[T] {
	return func(s, _ string) (T, error) {
		if !slices.Contains(choices, T(s)) {
			return "", fmt.Errorf("%.60q is not one of %s", s, quoted(choices))
		}
		return T(s), nil
	}
}

func quoted[T ~string](items []T) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = strconv.Quote(string(item))
	}
	return strings.Join(parts, ", ")
}

package config

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

type shared struct {
	Set   string `toml:"set"`
	N     int    `toml:"n" min:"0"`
	Sizes []int  `toml:"sizes"`
	Prep  struct {
		Mode string `toml:"mode" oneof:"raw,scaled"`
	} `toml:"prep"`
}

type entropic struct {
	Eps float64 `toml:"eps" min:"0"`
	Rho float64 `toml:"rho"`
}

func (m entropic) Validate() error {
	if m.Rho > 0 && m.Eps == 0 {
		return errors.New("rho needs eps")
	}
	return nil
}

var specs = map[string]Spec{"k": {
	Settings: func() Schema {
		var s shared
		s.Prep.Mode = "raw"
		return NewSchema(s)
	}(),
	Methods: map[string]Schema{"a": NewSchema(entropic{Eps: 1}), "b": NewSchema(struct{}{})},
}}

func expandText(text string, sets ...string) (*Config, []Point, error) {
	c, err := Parse("x.toml", []byte(text), specs)
	for _, set := range sets {
		if err == nil {
			err = c.Set(set)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	points, err := c.Points()
	return c, points, err
}

// summary gives each point as "keys label{method's settings}×draws".
func summary(c *Config, points []Point) string {
	var lines []string
	for _, p := range points {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s%v×%d", Describe(c.Columns(), p.Keys), p.Label, p.Method, p.Draws)))
	}
	return strings.Join(lines, "; ")
}

func TestExpansion(t *testing.T) {
	const onlyA = "\nmethod = [{name='a'}]"
	for _, tc := range []struct {
		name, text string
		sets       []string
		want       string
	}{
		{name: "every method by default", want: "a{1 0}×1; b{}×1"},
		{name: "a method without the key runs once", text: "sweep.eps = [2, 3]", want: "eps=2 a{2 0}×1; eps=3 a{3 0}×1; b{}×1"},
		{name: "product", text: "sweep = {n=[1,2], eps=[3,4]}" + onlyA,
			want: "eps=3 n=1 a{3 0}×1; eps=3 n=2 a{3 0}×1; eps=4 n=1 a{4 0}×1; eps=4 n=2 a{4 0}×1"},
		{name: "paired", text: "sweep.paired = {eps=[1,2], rho=[3,4]}" + onlyA, want: "eps=1 rho=3 a{1 3}×1; eps=2 rho=4 a{2 4}×1"},
		{name: "log range", text: "sweep.eps = {from=0.01, to=1, steps=3, scale='log'}" + onlyA,
			want: "eps=0.01 a{0.01 0}×1; eps=0.1 a{0.1 0}×1; eps=1 a{1 0}×1"},
		{name: "linear range", text: "sweep.rho = {from=-0.1, to=0.2, steps=4}" + onlyA,
			want: "rho=-0.1 a{1 -0.1}×1; rho=0 a{1 0}×1; rho=0.1 a{1 0.1}×1; rho=0.2 a{1 0.2}×1"},
		{name: "whole range", text: "sweep.n = {from=1, to=100, steps=3, scale='log'}" + onlyA, want: "n=1 a{1 0}×1; n=10 a{1 0}×1; n=100 a{1 0}×1"},
		{name: "repeats", text: "sweep.eps = [1, 1.0]" + onlyA, want: "eps=1 a{1 0}×1"},
		{name: "narrower wins", text: `eps = 2
			draws = 9
			case = [{set='x', draws=5}, {set='y', methods='z', method.z = {eps=4, draws=2}}]
			method = [{name='a'}, {name='a', label='z', eps=3, draws=3}]`,
			want: "set=x a{2 0}×5; set=x z{3 0}×3; set=y z{4 0}×2"},
		{name: "sweep in one case", text: "case = [{set='x', sweep.n=[1,2]}, {set='y'}]" + onlyA, want: "n=1 set=x a{1 0}×1; n=2 set=x a{1 0}×1; n=0 set=y a{1 0}×1"},
		{name: "set reaches every layer", text: "method = [{name='a', eps=3}]\ncase = [{method.a.eps=4}]", sets: []string{"eps=.5"}, want: "a{0.5 0}×1"},
		{name: "set keeps a column", text: "sweep.n = [1, 2]" + onlyA, sets: []string{"n=7"}, want: "n=7 a{1 0}×1"},
		{name: "set sweeps words", text: onlyA, sets: []string{"prep.mode=raw,scaled"}, want: "prep.mode=raw a{1 0}×1; prep.mode=scaled a{1 0}×1"},
		{name: "set a list, and digits as text", text: "case = [{set='x', sizes=[1]}]" + onlyA, sets: []string{"sizes=2,3", "case.1.set=007"},
			want: "set=007 sizes=[2, 3] a{1 0}×1"},
		{name: "set one method", text: "method = [{name='a'}, {name='a', label='a.2'}]", sets: []string{"method.a.2.sweep.eps=[5]"}, want: "a{1 0}×1; eps=5 a.2{5 0}×1"},
		{name: "set draws caps", text: "draws=9\nmethod = [{name='a', draws=1}, {name='b', draws=8}]", sets: []string{"draws=4"}, want: "a{1 0}×1; b{}×4"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			c, points, err := expandText("kind='k'\n"+tc.text, tc.sets...)
			if err != nil {
				t.Fatal(err)
			}
			if got := summary(c, points); got != tc.want {
				t.Errorf("got  %s\nwant %s", got, tc.want)
			}
			resolved, err := c.Resolved()
			if err != nil {
				t.Fatal(err)
			}
			if _, again, err := expandText(string(resolved)); err != nil || fmt.Sprint(again) != fmt.Sprint(points) {
				t.Errorf("the resolved config gives other points (%v):\n%s", err, resolved)
			}
		})
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"drawz = 2":                         `unknown key "drawz"; did you mean "draws"?`,
		"prep.mod = 'raw'":                  `did you mean "prep.mode"?`,
		"prep.mode = 'scale'":               `prep.mode: unknown value "scale"; did you mean "scaled"?`,
		"[[methods]]\nname = 'a'":           `did you mean "method"?`,
		"[method]\nname = 'a'":              "double brackets",
		"n = 1.5":                           "n: want a whole number, got 1.5",
		"n = '1'":                           `n: want a number, got "1"`,
		"n = [1, 2]":                        "put the list under [sweep]",
		"eps = nan":                         "eps: want a number",
		"draws = 0":                         "draws: must be at least 1",
		"seed = -1":                         "seed: must be at least 0",
		"sweep.eps = [1, -1]":               "sweep: eps: must be at least 0, got -1",
		"sweep.eps = []":                    "the list is empty",
		"sweep.seed = [1, 2]":               "seed cannot vary here",
		"n = 1\nsweep.n = [1, 2]":           "both set and swept",
		"rho = 1\nsweep.eps = [0]":          "method a: rho needs eps",
		"[[table]]\nrow = 'n'":              `[[table]]: unknown key "row"; did you mean "rows"?`,
		"case = [{methods = 'c'}]":          `case 1: methods: unknown method "c"`,
		"n = = 1":                           "line 2",
		"sweep.n = {from=1, to=2}":          "needs from, to and steps",
		"method = [{name='b', eps=1}]":      `method b: unknown key "eps"`,
		"method = [{name='a'}, {name='a'}]": "listed twice",
		"case = [{method.a.eps=1}, {method.a.eps=2}]":          "could not be told apart",
		"sweep.eps = [1, 2]\nmethod = [{name='a', eps=1}]":     "sweep.eps would change no cell",
		"sweep.paired = {eps=[1], rho=[1, 2]}":                 "paired with it have 1",
		"sweep.eps = {from=0, to=1, steps=3, scale='log'}":     "positive ends",
		"sweep.eps = {from=1, to=2, steps=1000000000000}":      "1000000000000 cells",
		"draws = 1000\nsweep.eps = {from=1, to=2, steps=1000}": "1001000 cells",
	} {
		_, _, err := expandText("kind='k'\n" + text)
		if err == nil || !strings.HasPrefix(err.Error(), "x.toml: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestSavedOnWindows(t *testing.T) {
	const clean = "kind = 'k'\nnote = '''\né\nε'''\nsweep.n = [1, 2]\n"
	resolve := func(text string) string {
		c, _, err := expandText(text)
		if err != nil {
			t.Fatal(err)
		}
		resolved, _ := c.Resolved()
		return string(resolved)
	}
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	for _, saved := range []string{crlf, "\ufeff" + crlf, utf16} {
		if got := resolve(saved); got != resolve(clean) {
			t.Errorf("%q was read as\n%s", saved, got)
		}
	}
}

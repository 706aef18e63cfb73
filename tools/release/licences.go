package main

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var legalFile = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents)`)

// papers returns podfit's licence, and those of all that is compiled into the binary for one target.
func (r release) papers(env []string) ([]file, error) {
	own, err := os.ReadFile(filepath.Join(r.root, "LICENSE"))
	if err != nil {
		return nil, err
	}
	components, err := r.components(env)
	if err != nil {
		return nil, err
	}
	others := bytes.NewBufferString("podfit contains the following software, under these terms.\n")
	for _, name := range slices.Sorted(maps.Keys(components)) {
		text, err := termsIn(components[name])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		fmt.Fprintf(others, "\n%s\n%s\n%[1]s\n%[3]s", strings.Repeat("=", 78), name, text)
	}
	return []file{{name: "LICENSE", content: own}, {name: "THIRD_PARTY_LICENSES", content: others.Bytes()}}, nil
}

// components maps the name of each piece of software to the folders that may hold its terms: its root, then its packages.
func (r release) components(env []string) (map[string][]string, error) {
	goroot, err := r.output(env, "go", "env", "GOROOT")
	if err != nil {
		return nil, err
	}
	list, err := r.output(env, "go", "list", "-deps", "-f",
		"{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}\t{{.Dir}}\t{{$.Dir}}{{end}}{{end}}", "./cmd/podfit")
	if err != nil {
		return nil, err
	}
	components := map[string][]string{"Go": {goroot}, "uPlot": {filepath.Join(r.root, "internal", "report", "html", "assets", "uplot")}}
	for line := range strings.SplitSeq(list, "\n") {
		name, dirs, _ := strings.Cut(line, "\t")
		for dir := range strings.SplitSeq(dirs, "\t") {
			if !slices.Contains(components[name], dir) {
				components[name] = append(components[name], dir)
			}
		}
	}
	return components, nil
}

// termsIn joins the legal files in some folders. Software without any cannot be shipped.
func termsIn(dirs []string) (text []byte, err error) {
	for _, dir := range dirs {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if entry.IsDir() || !legalFile.MatchString(entry.Name()) || filepath.Ext(entry.Name()) == ".go" {
				continue
			}
			content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
			if err != nil {
				return nil, err
			}
			text = fmt.Appendf(text, "\n%s\n", bytes.TrimRight(content, "\r\n"))
		}
	}
	if len(text) == 0 {
		return nil, fmt.Errorf("no licence file in %s", dirs[0])
	}
	return text, nil
}

package sarif

import (
	"cmp"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"podfit/internal/diag"
)

// files finds the file of the repository on which to show each alert.
type files struct {
	Run
	// charts has the folders beneath Dir by the name of their chart, once one is asked for.
	charts map[string][]string
}

// of returns an alert's file, or "" if it is about none, as with a node of --nodes or an object of a live cluster.
func (f *files) of(pos diag.Pos) string {
	switch {
	case pos.Line > 0:
		return pos.File
	case pos.File == "" || strings.HasPrefix(pos.File, "--"):
		return ""
	}
	if info, err := os.Stat(f.absolute(pos.File)); err == nil && info.IsDir() {
		return ""
	}
	return f.template(pos.File)
}

// home is where the alerts go that are about no file.
func (f *files) home() string {
	for _, input := range f.Inputs {
		if file := f.firstIn(input); file != "" {
			return file
		}
	}
	for _, a := range f.Alerts {
		if file := f.of(a.Pos); file != "" {
			return file
		}
	}
	// GitHub refuses a result with no location, and the input has no file.
	if len(f.Inputs) > 0 {
		return "stdin"
	}
	return "cluster"
}

// firstIn returns an input if it is a file, or else the first manifest in it, or "".
func (f *files) firstIn(input string) (first string) {
	if info, err := os.Stat(f.absolute(input)); err != nil || !info.IsDir() {
		if err == nil && info.Mode().IsRegular() {
			return input
		}
		return ""
	}
	walk(f.absolute(input), func(name string) bool {
		if slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(name)) {
			first = filepath.Join(input, name)
		}
		return first == ""
	})
	return first
}

// template finds a file that Helm names from its chart's name, which need not be the folder's. A packed
// subchart has no files, so it is shown on the chart that depends on it. Any other name stays as it is.
func (f *files) template(name string) string {
	if f.charts == nil {
		f.findCharts()
	}
	chart, within, _ := strings.Cut(name, "/")
	for _, wanted := range []string{within, "Chart.yaml"} {
		for _, dir := range f.charts[chart] {
			if _, err := os.Stat(f.absolute(path.Join(dir, wanted))); err == nil {
				return path.Join(dir, wanted)
			}
		}
	}
	return name
}

func (f *files) findCharts() {
	f.charts = map[string][]string{}
	walk(f.Dir, func(name string) bool {
		if path.Base(name) != "Chart.yaml" {
			return true
		}
		var chart struct{ Name string }
		if text, err := os.ReadFile(f.absolute(name)); err == nil && yaml.Unmarshal(text, &chart) == nil {
			f.charts[chart.Name] = append(f.charts[chart.Name], path.Dir(name))
		}
		return true
	})
}

// walk visits the files beneath a folder while visit returns true. It leaves out hidden
// folders and those that it may not read, and gives up on what is too large for a repository.
func walk(dir string, visit func(name string) bool) {
	left := 200_000
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		left--
		switch {
		case err != nil || entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case left < 0 || entry.Type().IsRegular() && !visit(name):
			return fs.SkipAll
		}
		return nil
	})
}

func (f *files) absolute(file string) string {
	if filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(f.Dir, file)
}

// location is relative for a file beneath Dir, which is how code scanning finds it in the repository.
func (f *files) location(pos diag.Pos, home func() string) location {
	file := f.of(pos)
	if file == "" {
		file = home()
	}
	file = f.absolute(file)
	uri := &url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(file), "/")}
	if relative, err := filepath.Rel(f.Dir, file); err == nil && filepath.IsLocal(relative) {
		uri = &url.URL{Path: filepath.ToSlash(relative)}
	}
	return location{physicalLocation{artifact{uri.String()}, region{cmp.Or(pos.Line, 1)}}}
}

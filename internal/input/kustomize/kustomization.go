package kustomize

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/types"

	"podfit/internal/diag"
)

// kustomization is one kustomization file.
type kustomization struct {
	types.Kustomization
	// dir is the folder as the user would name it, and resolved the same without links.
	path, dir, resolved string
	root                yamlv3.Node
}

// parse reads the file, and reports whether kustomize takes it.
func (t *Tree) parse(k *kustomization) bool {
	content, err := t.readFile(k.path)
	if err != nil {
		t.fail(diag.Pos{File: k.path}, cause(err), "")
		return false
	}
	if err := yamlv3.Unmarshal(content, &k.root); err != nil {
		line, _ := strconv.Atoi(firstGroup(`^yaml: line (\d+)`, err))
		t.fail(diag.Pos{File: k.path, Line: max(line, 1)}, "invalid YAML", "check the indentation, and quote values that have special characters")
		return false
	}
	if err := k.Unmarshal(content); err != nil {
		if name := firstGroup(`unknown field "([\w.-]+)"`, err); name != "" {
			t.fail(k.find(name), name+" is not a field of a kustomization here", "correct its spelling or its indentation")
		} else if field := firstGroup(`struct field \w*\.([\w.]+) of type`, err); field != "" {
			t.fail(k.find(strings.Split(field, ".")[0]), field+" has a value of the wrong type", `start each entry of a list with "- ", and put text in quotes`)
		} else {
			t.fail(diag.Pos{File: k.path, Line: 1}, "it is not a kustomization", seeKubectl(k.dir))
		}
		return false
	}
	k.FixKustomization()
	return true
}

func firstGroup(pattern string, err error) string {
	if groups := regexp.MustCompile(pattern).FindStringSubmatch(err.Error()); groups != nil {
		return groups[1]
	}
	return ""
}

func seeKubectl(dir string) string { return fmt.Sprintf("kubectl kustomize %s says more", dir) }

// join returns the path of one of the kustomization's entries. As in kustomize, ".." leaves the folder that a link leads to.
func (k *kustomization) join(entry string) string {
	if filepath.IsLocal(entry) {
		return filepath.Join(k.dir, entry)
	}
	return filepath.Join(k.resolved, entry)
}

// find returns the place of the first key or value that is the text, or else of the first that has it.
func (k *kustomization) find(text string) diag.Pos {
	node := search(&k.root, func(value string) bool { return value == text })
	if node == nil {
		node = search(&k.root, func(value string) bool { return strings.Contains(value, text) })
	}
	switch {
	case node == nil:
		return diag.Pos{File: k.path, Line: 1}
	case node.Style == yamlv3.LiteralStyle: // its text starts below the bar
		return diag.Pos{File: k.path, Line: node.Line + 1}
	}
	return diag.Pos{File: k.path, Line: node.Line}
}

func search(node *yamlv3.Node, matches func(string) bool) *yamlv3.Node {
	if node.Kind == yamlv3.ScalarNode && matches(node.Value) {
		return node
	}
	for _, child := range node.Content {
		if found := search(child, matches); found != nil {
			return found
		}
	}
	return nil
}

// otherFiles lists the files that are neither objects nor patches.
func (k *kustomization) otherFiles() []string {
	files := append(append([]string{}, k.Crds...), k.Configurations...)
	if path, ok := k.OpenAPI["path"]; ok {
		files = append(files, path)
	}
	for _, r := range k.Replacements {
		if r.Path != "" {
			files = append(files, r.Path)
		}
	}
	for _, g := range k.ConfigMapGenerator {
		files = append(files, sourceFiles(g.KvPairSources)...)
	}
	for _, g := range k.SecretGenerator {
		files = append(files, sourceFiles(g.KvPairSources)...)
	}
	return files
}

// sourceFiles lists a generator's files, which may be written as KEY=PATH.
func sourceFiles(s types.KvPairSources) (files []string) {
	for _, source := range s.FileSources {
		files = append(files, source[strings.IndexByte(source, '=')+1:])
	}
	return append(files, s.EnvSources...)
}

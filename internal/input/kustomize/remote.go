package kustomize

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"sync"

	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/types"
)

// remotePath matches all that kustomize would download or clone: a URL, user@host, and GitHub by name.
// Upstream: IsRemoteFile and NewRepoSpecFromURL in kustomize.
var remotePath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(git::|https?:|[a-z]+://|[a-z][a-z0-9-]*@|github\.com[/:])`)
})

func isRemote(path string) bool { return remotePath().MatchString(path) }

// pluginConfig has the fields in which kustomize's built-in generators and transformers name files.
type pluginConfig struct {
	types.KvPairSources
	Path, TargetFilePath string
	Paths                []string
	// These hold patches themselves.
	Patch, Patches, JSONOp string
	Replacements           []struct{ Path string }
}

// checkPlugins lets through the configurations of built-in plugins that name no remote file.
func (t *Tree) checkPlugins(k *kustomization, entry string) {
	place, content := k.find(entry), []byte(entry)
	if pathOrText(entry).Path != "" {
		// What a folder builds could name any file.
		if info, err := os.Stat(k.join(entry)); err == nil && info.IsDir() {
			t.fail(place, "podfit does not build a folder of generators or transformers", "list its files, or "+pipeFix(k.dir, ""))
			return
		}
		text, ok := t.readEntry(k, entry)
		if !ok {
			return
		}
		place, content = text.Pos, text.Content
	}
	if usesAlias(content) {
		t.fail(place, "podfit does not expand YAML aliases in a generator or transformer", "write the value out, or "+pipeFix(k.dir, ""))
		return
	}
	configs, err := provider.NewDefaultDepProvider().GetResourceFactory().SliceFromBytes(content)
	if err != nil {
		t.fail(place, "it does not configure a generator or transformer", seeKubectl(k.dir))
	}
	for _, config := range configs {
		var c pluginConfig
		text, err := config.MarshalJSON()
		switch err = cmp.Or(err, json.Unmarshal(text, &c)); {
		case config.GetApiVersion() != konfig.BuiltinPluginApiVersion || config.GetKind() == "HelmChartInflationGenerator":
			t.fail(place, fmt.Sprintf("podfit does not run the plugin %q", config.GetKind()), "build it with kustomize, and pipe that to podfit plan -f -")
		case err != nil:
			t.fail(place, "a field that names files has a value of the wrong type", seeKubectl(k.dir))
		}
		for _, file := range append(c.Paths, c.Path) {
			t.addPatch(k, pathOrText(file))
		}
		for _, patch := range []string{c.Patch, c.Patches, c.JSONOp} {
			t.Patches = append(t.Patches, Text{place, []byte(patch)})
		}
		for _, file := range slices.Concat(sourceFiles(c.KvPairSources), c.otherFiles()) {
			t.readEntry(k, file)
		}
	}
}

func (c pluginConfig) otherFiles() []string {
	files := []string{c.TargetFilePath, c.EnvSource}
	for _, r := range c.Replacements {
		files = append(files, r.Path)
	}
	return slices.DeleteFunc(files, func(file string) bool { return file == "" })
}

// usesAlias guards the library, which expands an alias within its own anchor until the stack overflows.
func usesAlias(content []byte) bool {
	var within func(*yamlv3.Node) bool
	within = func(n *yamlv3.Node) bool { return n.Kind == yamlv3.AliasNode || slices.ContainsFunc(n.Content, within) }
	for dec := yamlv3.NewDecoder(bytes.NewReader(content)); ; {
		var document yamlv3.Node
		if dec.Decode(&document) != nil {
			return false
		}
		if within(&document) {
			return true
		}
	}
}

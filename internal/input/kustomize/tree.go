// Package kustomize builds a kustomization with kustomize's own library, as `kubectl apply -k` does, and says
// which file each object came from. It reads local files only: it fetches nothing, and runs no plugin and no Helm.
// Its errors never quote a file's content, which may be a Secret's.
package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"podfit/internal/diag"
)

// Limits on one kustomization with all its bases. kustomize holds everything in memory, many times over.
const (
	maxBytes   = 64 << 20
	maxFolders = 10_000
)

// Tree is a kustomization and all that it refers to, checked and not built yet.
type Tree struct {
	// File is the kustomization's path.
	File string
	// Manifests are the files of objects. Patches are in the order in which they apply.
	Manifests, Patches []Text

	top *kustomization
	// fileIn has each kustomization's path by its folder, which is absolute as in the library's errors.
	fileIn map[string]string
	// within has the folders that are being read, outermost first.
	within         []string
	bytes, folders int
	errs           diag.Errors
}

// Text is YAML, and where it starts.
type Text struct {
	Pos     diag.Pos
	Content []byte
}

// IsFileName reports whether kustomize takes a file of this name for a folder's kustomization.
func IsFileName(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), name)
}

// Open reads the kustomization in a folder, and those beneath it. The error is a diag.Errors.
//
// The library has no switch that keeps it from fetching. So every path that it would follow is checked here first.
func Open(dir string) (*Tree, error) {
	t := &Tree{fileIn: map[string]string{}}
	switch info, err := os.Stat(dir); {
	case isRemote(dir): // it may hold a token, so it is not repeated
		t.fail(diag.Pos{File: "-k"}, "podfit does not fetch a kustomization", "clone it, or pipe it in: kubectl kustomize URL | podfit plan -f -")
	case err != nil:
		t.fail(diag.Pos{File: dir}, cause(err), "give -k a folder with a kustomization.yaml")
	case !info.IsDir():
		t.fail(diag.Pos{File: dir}, "is a file, and -k takes a folder", "write -k "+filepath.Dir(dir))
	default:
		t.top = t.readFolder(dir, diag.Pos{})
	}
	if len(t.errs) > 0 {
		return nil, t.errs.Err()
	}
	t.File = t.top.path
	return t, nil
}

func (t *Tree) fail(pos diag.Pos, problem, fix string) {
	e := &diag.Error{Pos: pos, Problem: problem, Fix: fix}
	if !slices.ContainsFunc(t.errs, func(had *diag.Error) bool { return *had == *e }) { // a base can be used many times
		t.errs = append(t.errs, e)
	}
}

func cause(err error) string {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err.Error()
	}
	return err.Error()
}

// readFolder reads one kustomization, which is named at from. It returns nil if there is none.
func (t *Tree) readFolder(dir string, from diag.Pos) *kustomization {
	resolved, _ := filepath.EvalSymlinks(dir) // it has just been seen
	if slices.Contains(t.within, resolved) {
		t.fail(from, "the kustomization in "+dir+" includes itself", "remove this entry")
		return nil
	}
	if t.folders++; t.folders > maxFolders {
		t.fail(diag.Pos{File: t.within[0]}, fmt.Sprintf("it has more than %d bases, which is podfit's limit", maxFolders), pipeFix(t.within[0], ""))
		return nil
	}
	t.within = append(t.within, resolved)
	defer func() { t.within = t.within[:len(t.within)-1] }()

	var found []*kustomization
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		path := filepath.Join(dir, name)
		if _, err := os.Stat(path); err == nil {
			found = append(found, &kustomization{path: path, dir: dir, resolved: resolved})
		}
	}
	switch place := cmp.Or(from, diag.Pos{File: dir}); {
	case len(found) > 1:
		t.fail(place, "the folder "+dir+" has more than one kustomization file", "keep one")
	case len(found) == 0 && from.File == "":
		t.fail(place, "has no kustomization.yaml", "to read its manifests as they are, write -f "+dir)
	case len(found) == 0:
		t.fail(place, "the folder "+dir+" has no kustomization.yaml", "add one, or list the folder's files")
	case t.parse(found[0]):
		absolute, _ := filepath.Abs(resolved) // without it, an error is placed in the outermost file
		t.fileIn[absolute] = found[0].path
		t.follow(found[0])
		return found[0]
	}
	return nil
}

// follow visits all that a kustomization names, in the order in which kustomize does.
func (t *Tree) follow(k *kustomization) {
	if len(k.HelmCharts)+len(k.HelmChartInflationGenerator) > 0 {
		t.fail(k.find("helmChart"), "podfit does not run Helm", pipeFix(k.dir, " --enable-helm"))
	}
	for _, entry := range slices.Concat(k.Resources, k.Components) {
		path, local := t.locate(k, entry)
		if info, err := os.Stat(path); local && err == nil && info.IsDir() {
			t.readFolder(path, k.find(entry))
		} else if text, ok := t.readEntry(k, entry); ok {
			t.Manifests = append(t.Manifests, text)
		}
	}
	for _, patch := range k.PatchesStrategicMerge { //nolint:staticcheck // kustomize still applies them
		t.addPatch(k, pathOrText(string(patch)))
	}
	for _, patch := range slices.Concat(k.Patches, k.PatchesJson6902) { //nolint:staticcheck // likewise
		t.addPatch(k, patch)
	}
	for _, entry := range k.otherFiles() {
		t.readEntry(k, entry)
	}
	for _, entry := range slices.Concat(k.Generators, k.Transformers, k.Validators) {
		t.checkPlugins(k, entry)
	}
}

// pathOrText tells apart the two things that some lists take.
func pathOrText(entry string) types.Patch {
	if !isRemote(entry) && (strings.Contains(entry, "\n") || strings.HasPrefix(entry, "{")) {
		return types.Patch{Patch: entry}
	}
	return types.Patch{Path: entry}
}

func (t *Tree) addPatch(k *kustomization, patch types.Patch) {
	if patch.Patch != "" {
		t.Patches = append(t.Patches, Text{k.find(patch.Patch), []byte(patch.Patch)})
	}
	if patch.Path == "" {
		return
	}
	if text, ok := t.readEntry(k, patch.Path); ok {
		t.Patches = append(t.Patches, text)
	}
}

// locate returns the path of an entry, or refuses a remote one.
func (t *Tree) locate(k *kustomization, entry string) (path string, local bool) {
	switch {
	case isRemote(entry):
		t.fail(k.find(entry), "podfit does not fetch a remote base or file", "copy it into the repository, or "+pipeFix(k.dir, ""))
		return "", false
	case filepath.IsAbs(entry):
		return entry, true
	}
	return k.join(entry), true
}

func (t *Tree) readEntry(k *kustomization, entry string) (Text, bool) {
	path, local := t.locate(k, entry)
	if !local {
		return Text{}, false
	}
	content, err := t.readFile(path)
	if err != nil {
		t.fail(k.find(entry), fmt.Sprintf("cannot read %q: %s", entry, cause(err)), "correct the path, which starts from the kustomization's folder")
	}
	return Text{diag.Pos{File: path, Line: 1}, content}, err == nil
}

func (t *Tree) readFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular(): // opening a pipe would wait for ever
		return nil, errors.New("it is not a file")
	case int64(t.bytes)+info.Size() > maxBytes:
		return nil, fmt.Errorf("with it the kustomization has more than %d MiB, which is podfit's limit", maxBytes>>20)
	}
	t.bytes += int(info.Size())
	return os.ReadFile(path)
}

func pipeFix(dir, flags string) string {
	return "pipe it in: kubectl kustomize" + flags + " " + dir + " | podfit plan -f -"
}

package kustomize

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/yaml"

	"podfit/internal/diag"
)

// Object is one that kustomize built.
type Object struct {
	JSON []byte
	// File is its manifest, or the file that generates it.
	File string
}

// building guards kustomize's schema, which is one for the whole process.
var building sync.Mutex

// Build returns the objects in the order in which kubectl applies them. The error is a *diag.Error.
func (t *Tree) Build() (objects []Object, err error) {
	building.Lock()
	defer building.Unlock()
	defer openapi.ResetOpenAPI()
	defer func() {
		if fault := recover(); fault != nil { // the library has panicked on malformed patches
			objects, err = nil, t.explain(fmt.Errorf("%v", fault))
		}
	}()
	if objects, err = t.build(); err != nil {
		return nil, t.explain(err)
	}
	return objects, nil
}

func (t *Tree) build() (objects []Object, err error) {
	disk, err := t.top.withOrigins()
	if err != nil {
		return nil, err
	}
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified // as in kubectl
	built, err := krusty.MakeKustomizer(options).Run(disk, filepath.Dir(disk.path))
	if err != nil {
		return nil, err
	}
	keepsOrigins := slices.Contains(t.top.BuildMetadata, types.OriginAnnotations)
	for _, r := range built.Resources() {
		o := Object{File: t.File}
		if origin, _ := r.GetOrigin(); origin != nil {
			o.File = t.top.join(cmp.Or(origin.Path, origin.ConfiguredIn))
		}
		if !keepsOrigins {
			if err := r.SetOrigin(nil); err != nil {
				return nil, err
			}
		}
		if o.JSON, err = r.MarshalJSON(); err != nil {
			return nil, err
		}
		objects = append(objects, o)
	}
	return objects, nil
}

// editedDisk is the disk, with other content for one file.
type editedDisk struct {
	filesys.FileSystem
	// path is absolute, and target the file that it may link to.
	path, target string
	content      []byte
}

func (d editedDisk) ReadFile(path string) ([]byte, error) {
	if path == d.target {
		return d.content, nil
	}
	return d.FileSystem.ReadFile(path)
}

// withOrigins returns a disk on which the kustomization asks for each object's origin, which no option of the library does.
func (k *kustomization) withOrigins() (disk editedDisk, err error) {
	asking := k.Kustomization
	asking.BuildMetadata = append(slices.Clip(asking.BuildMetadata), types.OriginAnnotations)
	disk.FileSystem = filesys.MakeFsOnDisk()
	if disk.content, err = yaml.Marshal(asking); err != nil {
		return disk, err
	}
	if disk.path, err = filepath.Abs(k.path); err != nil {
		return disk, err
	}
	disk.target, err = filepath.EvalSymlinks(disk.path)
	return disk, err
}

// id is how kustomize names an object, as in Deployment.v1.apps/web.[noNs].
const id = `([\w.\[\]]+/[\w.:\[\]-]+)`

// failures are the library's messages that podfit knows. Others can quote a patch or a generator's
// literals, so only the names that these patterns capture are passed on.
var failures = []struct{ pattern, problem, fix string }{
	{`no matches for Id ` + id, "a patch is for $1, which is not among the resources", "correct the patch's kind, name and namespace"},
	{`no resource matches strategic merge patch "` + id, "a patch is for $1, which is not among the resources", "correct the patch's kind, name and namespace"},
	{`already registered id: ` + id, "$1 is among the resources twice", "list it once, and change it with a patch"},
	{`operation does not apply: doc is missing (?:path|key): "?([\w./~-]+)`, "a JSON patch names $1, which its target does not have", "correct the path, or add its parent first"},
	{`resource with name ([\w.-]+) does not match a config`, "replicas names $1, which is no workload among the resources", "correct the name"},
	{`Name:"([\w.-]+)".* does not exist; cannot merge or replace`, "a generator changes $1, which no base has", "correct the name, or remove its behavior"},
	{`Name:"([\w.-]+)".* behavior must be merge or replace`, "a generator makes $1, which a base has already", "add behavior: merge"},
	{`security; file '([^']+)' is not in or below`, "the file $1 is outside its kustomization's folder", "move it in, or name a folder with a kustomization"},
	{`from '([^']+)': missing (kind|metadata\.name) in object`, "an object in $1 has no $2", "add it, or take the file out of resources"},
	{`invalid literal source`, "a generator's literal is not KEY=VALUE", "correct it"},
	{`unable to parse SM or JSON patch`, "a patch is neither an object with a kind and a name nor a list of operations", "correct it"},
	{`nothing selected by`, "a replacement's source is not among the resources", "correct its kind and name"},
	{`expected kind (!= )?'Component'`, "a Component is listed under resources, or a Kustomization under components", "move the entry"},
}

func (t *Tree) explain(err error) error {
	e := &diag.Error{Pos: diag.Pos{File: t.File}, Problem: "kustomize cannot build it", Fix: seeKubectl(t.top.dir)}
	for _, f := range failures {
		pattern := regexp.MustCompile(f.pattern)
		if match := pattern.FindString(err.Error()); match != "" {
			e.Problem, e.Fix = pattern.ReplaceAllString(match, f.problem), f.fix
			break
		}
	}
	// The innermost base that the library was in is the one at fault.
	if base := firstGroup(`(?s).*recursed accumulation of path '([^']+)'`, err); base != "" {
		e.Pos.File = cmp.Or(t.fileIn[base], e.Pos.File)
	}
	return e
}

// Command typecheck checks that the module's packages compile for the system that GOOS and GOARCH name.
// A real build would compile Kubernetes' libraries again for each system, which takes minutes. This reads only their declarations.
package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
)

// listed is what `go list` says of a package.
type listed struct {
	ImportPath, Dir string
	GoFiles         []string
	ImportMap       map[string]string
	DepOnly         bool
}

// importer finds a package's imports among those that have been checked.
type importer struct {
	checked map[string]*types.Package
	renamed map[string]string
}

func (i importer) Import(path string) (*types.Package, error) {
	return i.checked[cmp.Or(i.renamed[path], path)], nil
}

func main() {
	if err := checkAll(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func checkAll() error {
	list := exec.Command("go", "list", "-deps", "-json=ImportPath,Dir,GoFiles,ImportMap,DepOnly", "./...")
	list.Stderr = os.Stderr
	text, err := list.Output()
	if err != nil {
		return err
	}
	fset, checked := token.NewFileSet(), map[string]*types.Package{"unsafe": types.Unsafe}
	var faults []error
	// Each package is listed after its imports.
	for all := json.NewDecoder(bytes.NewReader(text)); all.More(); {
		var p listed
		if err := all.Decode(&p); err != nil {
			return err
		}
		files := make([]*ast.File, len(p.GoFiles))
		for i, name := range p.GoFiles {
			if files[i], err = parser.ParseFile(fset, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution); err != nil {
				return err
			}
		}
		config := types.Config{
			Importer: importer{checked, p.ImportMap}, IgnoreFuncBodies: p.DepOnly, Sizes: types.SizesFor("gc", build.Default.GOARCH),
			Error: func(err error) { faults = append(faults, err) },
		}
		if checked[p.ImportPath] == nil {
			checked[p.ImportPath], _ = config.Check(p.ImportPath, fset, files, nil) // Error has had every fault
		}
	}
	return errors.Join(faults...)
}

// Package manifest reads files into typed objects with their positions.
package manifest

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/scheme"

	"podfit/internal/diag"
	"podfit/internal/object"
)

// Options are the flags that change how input is read.
type Options struct {
	Recursive  bool
	Namespace  string
	Stdin      io.Reader
	KeepConfig bool
}

// Load reads files, folders and "-" into b.
func Load(b *object.Builder, paths []string, opts Options) error {
	for _, path := range paths {
		r := opts.Stdin
		if entries, err := os.ReadDir(path); err == nil {
			for _, e := range entries {
				if strings.HasSuffix(e.Name(), ".yaml") || strings.HasSuffix(e.Name(), ".json") {
					if err := Load(b, []string{filepath.Join(path, e.Name())}, opts); err != nil {
						return err
					}
				}
			}
			continue
		} else if path != "-" {
			f, err := os.Open(path)
			if err != nil {
				return diag.Errors{{Problem: err.Error()}}
			}
			defer f.Close()
			r = f
		}
		dec := yaml.NewYAMLOrJSONDecoder(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), 4096)
		add := func(o runtime.Object) error {
			u := o.(*unstructured.Unstructured)
			typed, err := scheme.Scheme.New(u.GroupVersionKind())
			if err != nil {
				b.Skip(u.GetKind())
				return nil
			}
			u.SetNamespace(cmp.Or(u.GetNamespace(), opts.Namespace, metav1.NamespaceDefault))
			err = runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, typed)
			b.Add(typed, object.Source{Pos: diag.Pos{File: path}})
			return err
		}
		for {
			var u unstructured.Unstructured
			err := dec.Decode(&u.Object)
			if errors.Is(err, io.EOF) {
				break
			}
			if err == nil && u.IsList() {
				err = u.EachListItem(add)
			} else if err == nil && u.Object != nil {
				err = add(&u)
			}
			if err != nil {
				return diag.Errors{{Pos: diag.Pos{File: path}, Problem: err.Error()}}
			}
		}
	}
	return nil
}

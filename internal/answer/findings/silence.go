package findings

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/plan"
)

// Unsilenced returns another command's findings without those that their objects' annotations silence.
func Unsilenced(p *plan.Plan, findings []diag.Finding) []diag.Finding {
	if len(findings) == 0 {
		return nil
	}
	a := &adviser{Plan: p, ignored: map[diag.Ref]string{}}
	a.readSilences()
	return slices.DeleteFunc(slices.Clone(findings), func(f diag.Finding) bool { return a.silenced(f.ID, f.Object) })
}

func (a *adviser) silenced(id string, ref diag.Ref) bool {
	return slices.Contains(a.opts.Ignore, id) || len(a.ignored) > 0 && diag.Lists(a.ignored[ref], id)
}

func (a *adviser) readSilences() {
	s := a.Set
	s.Each(func(source *object.Source, obj metav1.Object) { a.silence(source, "", obj.GetAnnotations()) })
	for _, pod := range s.Pods {
		a.silence(&pod.Source, "", pod.Template.Annotations)
	}
	for _, w := range a.Workloads.All {
		if whole, _, isPart := strings.Cut(w.Ref.Name, object.PartMark); isPart {
			a.ignored[w.Ref] = a.ignored[diag.Ref{Kind: w.Ref.Kind, Namespace: w.Ref.Namespace, Name: whole}]
		}
		if w.Current.Template != nil {
			a.silence(&w.Source, strings.TrimSuffix(w.SpecPath, "spec"), w.Current.Template.Annotations)
		}
	}
}

// silence records the annotation in the metadata beneath path, and points out an id that would silence nothing.
func (a *adviser) silence(source *object.Source, path string, annotations map[string]string) {
	text, ok := annotations[diag.IgnoreAnnotation]
	if !ok {
		return
	}
	a.ignored[source.Ref] += "," + text
	for id := range diag.IDs(text) {
		if Known(id) || !source.Written() {
			continue
		}
		a.add(note{id: UnknownID, severity: diag.Info, object: source.Ref, like: id, word: func() advice {
			message := fmt.Sprintf("%s names %q, which is not the id of a finding", diag.IgnoreAnnotation, id)
			return advice{source.At(path + "metadata.annotations[" + diag.IgnoreAnnotation + "]"), message, Suggest(id)}
		}})
	}
}

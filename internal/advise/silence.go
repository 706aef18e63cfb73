package advise

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"podfit/internal/diag"
	"podfit/internal/object"
)

// IgnoreAnnotation lists, with commas, the ids not to report for the object that has it.
const IgnoreAnnotation = "podfit/ignore"

// IDs splits a list of ids at commas and white space.
func IDs(annotation string) iter.Seq[string] {
	return strings.FieldsFuncSeq(annotation, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

func lists(annotation, id string) bool {
	for listed := range IDs(annotation) {
		if listed == id {
			return true
		}
	}
	return false
}

func (a *adviser) silenced(id string, ref diag.Ref) bool {
	return slices.Contains(a.opts.Ignore, id) || len(a.ignored) > 0 && lists(a.ignored[ref], id)
}

func (a *adviser) readSilences() {
	s := a.Set
	silences(a, s.Nodes)
	silences(a, s.Deployments)
	silences(a, s.ReplicaSets)
	silences(a, s.ReplicationControllers)
	silences(a, s.StatefulSets)
	silences(a, s.DaemonSets)
	silences(a, s.Jobs)
	silences(a, s.CronJobs)
	silences(a, s.Autoscalers)
	silences(a, s.LimitRanges)
	silences(a, s.Quotas)
	silences(a, s.Namespaces)
	silences(a, s.PriorityClasses)
	silences(a, s.RuntimeClasses)
	silences(a, s.Services)
	silences(a, s.Budgets)
	silences(a, s.Claims)
	silences(a, s.Volumes)
	silences(a, s.StorageClasses)
	for _, pod := range s.Pods {
		a.silence(&pod.Source, "", pod.Template.Annotations)
	}
	for _, w := range a.Workloads.All {
		if w.Current.Template != nil {
			a.silence(&w.Source, strings.TrimSuffix(w.SpecPath, "spec"), w.Current.Template.Annotations)
		}
	}
}

func silences[T any, P interface {
	*T
	metav1.Object
}](a *adviser, items []object.Item[T]) {
	for i := range items {
		a.silence(&items[i].Source, "", P(items[i].Obj).GetAnnotations())
	}
}

// silence records the annotation in the metadata beneath path, and points out an id that would silence nothing.
func (a *adviser) silence(source *object.Source, path string, annotations map[string]string) {
	text, ok := annotations[IgnoreAnnotation]
	if !ok {
		return
	}
	a.ignored[source.Ref] += "," + text
	for id := range IDs(text) {
		if Known(id) || source.FromCluster {
			continue
		}
		a.add(note{id: UnknownID, severity: diag.Info, object: source.Ref, like: id, word: func() advice {
			message := fmt.Sprintf("%s names %q, which is not the id of a finding", IgnoreAnnotation, id)
			return advice{source.At(path + "metadata.annotations[" + IgnoreAnnotation + "]"), message, Suggest(id)}
		}})
	}
}

package custom

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"podfit/internal/quantity"
)

// Object is a workload or an autoscaler.
type Object interface {
	metav1.Object
	runtime.Object
}

var models = map[string]func() Object{
	"Deployment":              func() Object { return &appsv1.Deployment{} },
	"StatefulSet":             func() Object { return &appsv1.StatefulSet{} },
	"DaemonSet":               func() Object { return &appsv1.DaemonSet{} },
	"Job":                     func() Object { return &batchv1.Job{} },
	"HorizontalPodAutoscaler": func() Object { return &autoscalingv2.HorizontalPodAutoscaler{} },
}

const maxWorkloads = 100

// Made is one workload of a custom resource. It has no defaults yet.
type Made struct {
	Object
	Part  string
	Whole bool
	Usual []corev1.Container
}

// Check finds the first field of a CustomKind that no object could be expanded by. Both results are empty if there is none.
func (s *Spec) Check() (field, problem string) {
	switch {
	case s.Kind == "":
		return "spec.kind", "is missing"
	case !strings.Contains(s.Group, ".") || strings.Contains(s.Group, "/"):
		return "spec.group", "is not the group of a custom resource, such as example.com"
	}
	for i, rule := range s.Workloads {
		at := fmt.Sprintf("spec.workloads[%d].", i)
		if models[rule.Like] == nil {
			return at + "like", "must be Deployment, StatefulSet, DaemonSet, Job or HorizontalPodAutoscaler"
		}
		var whole any
		text, _ := json.Marshal(rule) // it was read as JSON
		_ = json.Unmarshal(text, &whole)
		if _, err := walk(whole, func(text string) (_ any, err error) {
			if inner, ok := expressionIn(text); ok {
				_, err = compile(inner)
			}
			return text, err
		}); err != nil {
			return at + "spec", err.Error()
		}
	}
	return "", ""
}

// Expand returns the workloads of a custom resource, which is given as JSON.
func (s *Spec) Expand(text []byte) (all []Made, err error) {
	var object tree
	if err := utiljson.Unmarshal(text, &object); err != nil {
		return nil, errors.New("it is not an object")
	}
	scope := tree{}
	for _, name := range []string{"metadata", "spec"} {
		if scope[name] = withoutNulls(object[name]); scope[name] == nil {
			scope[name] = tree{}
		}
	}
	for i := range s.Workloads {
		rule, items := &s.Workloads[i], []any{nil}
		if rule.Each != "" {
			list, err := fill(rule.Each, scope)
			if items, _ = list.([]any); err != nil {
				return nil, err
			}
		}
		if len(all)+len(items) > maxWorkloads {
			return nil, fmt.Errorf("it has more than %d workloads, which is podfit's limit", maxWorkloads)
		}
		for _, item := range items {
			scope["item"] = wholeNumbers(item)
			made, err := rule.make(scope)
			if err != nil {
				return nil, err
			}
			if slices.ContainsFunc(all, func(other Made) bool { return other.Part == made.Part }) {
				return nil, fmt.Errorf("two of its workloads have the part %q", made.Part)
			}
			all = append(all, made)
		}
	}
	return all, nil
}

// wholeNumbers turns the floats of an evaluated value back into the integers that expressions count with.
func wholeNumbers(value any) (same any) {
	text, _ := json.Marshal(value) // it came from JSON
	_ = utiljson.Unmarshal(text, &same)
	return same
}

func (r *Rule) make(scope tree) (made Made, err error) {
	model := models[r.Like]
	merged := tree{}
	for _, text := range r.Spec {
		var template any
		_ = utiljson.Unmarshal(text, &template) // it was read as JSON
		layer, err := fill(tree{"spec": template}, scope)
		if err != nil {
			return made, err
		} else if layer == nil {
			continue
		}
		// The merge expects values of the right types.
		if err := decode(layer, model()); err != nil {
			return made, err
		}
		if merged, err = strategicpatch.StrategicMergeMapPatch(merged, layer.(tree), model()); err != nil {
			return made, errors.New("one of its lists has an item without a name")
		}
	}
	made = Made{Object: model(), Whole: r.Whole}
	name, nameErr := fill(cmp.Or(r.Name, "${metadata.name}"), scope)
	part, partErr := fill(r.Part, scope)
	if err = cmp.Or(nameErr, partErr, decode(merged, made.Object)); err == nil && r.Usual != nil {
		err = decode(r.Usual, &made.Usual)
	}
	stem, _ := name.(string)
	made.SetName(stem)
	made.Part, _ = part.(string)
	return made, err
}

// quantities keeps an amount such as 1e999999999 from Kubernetes' parser.
var quantities = json.WithUnmarshalers(json.UnmarshalFunc(func(data []byte, q *resource.Quantity) (err error) {
	*q, err = quantity.Parse(strings.Trim(string(data), `"`))
	return err
}))

func decode(value, into any) error {
	text, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(text, into, quantities)
	}
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		if bad, ok := errors.AsType[*quantity.Error](err); ok {
			return bad
		}
		return fmt.Errorf("what it has for %s is of the wrong type", wrong.JSONPointer.LastToken())
	}
	return err
}

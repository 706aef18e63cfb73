package apply

import (
	"encoding/json"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"

	"podfit/internal/diag"
	"podfit/internal/input/kinds"
	"podfit/internal/input/managed"
	"podfit/internal/input/object"
)

// mergeOther merges an object of a kind whose schema podfit does not have. It returns nil if the cluster's stays as it is.
func mergeOther(e, old *object.Entry) kinds.APIObject {
	file, _ := e.Obj.(*object.Other)
	live, _ := old.Obj.(*object.Other)
	if file == nil || live == nil || live.JSON == nil {
		return e.Whole()
	}
	written, stored := bodyOf(file.JSON), bodyOf(live.JSON)
	if covers(stored, written) && covers(shapeOf(written), appliedShape(live)) {
		return nil
	}
	last := managed.LastApplied(live)
	if last == "" {
		return file
	}
	// Upstream: Patcher.patchSimple in kubectl apply, for a kind with no strategic merge keys.
	merged := *file
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch([]byte(last), file.JSON, live.JSON)
	if err == nil {
		merged.JSON, err = jsonpatch.MergePatch(live.JSON, patch)
	}
	if err != nil {
		return file
	}
	return &merged
}

// tree is a decoded JSON object.
type tree = map[string]any

// bodyOf decodes what an object asks for, which leaves out its type, metadata and status.
func bodyOf(text []byte) (body tree) {
	_ = json.Unmarshal(text, &body) // only a last-applied annotation can be no JSON, and it then says nothing
	for _, name := range []string{"apiVersion", "kind", "metadata", "status"} {
		delete(body, name)
	}
	return body
}

// covers reports whether whole has all of part. It may have more, as a custom resource's defaults add.
func covers(whole, part any) bool {
	switch part := part.(type) {
	case nil:
		return true
	case tree:
		fields, _ := whole.(tree)
		for name, value := range part {
			if !covers(fields[name], value) {
				return false
			}
		}
		return true
	case []any:
		items, _ := whole.([]any)
		return slices.EqualFunc(items, part, covers)
	}
	return whole == part
}

// shapeOf keeps the names of an object's fields, and gives each value that is no object as true.
func shapeOf(fields tree) tree {
	shape := tree{}
	for name, value := range fields {
		if inner, ok := value.(tree); ok {
			shape[name] = shapeOf(inner)
		} else if value != nil {
			shape[name] = true
		}
	}
	return shape
}

// appliedShape is the shape of what was last applied to an object, as far as the object tells.
func appliedShape(live *object.Other) tree {
	record := managed.RecordOf(live)
	if record.Method == managed.ClientSide {
		return shapeOf(bodyOf([]byte(managed.LastApplied(live))))
	}
	for _, e := range live.ManagedFields {
		if record.Method == managed.ServerSide && e.Manager == record.Manager && e.Operation == metav1.ManagedFieldsOperationApply && e.FieldsV1 != nil {
			return ownedShape(bodyOf(e.FieldsV1.GetRawBytes()), bodyOf(live.JSON))
		}
	}
	return nil
}

// ownedShape is the shape of the fields of an object that a manager's entry names.
func ownedShape(owned, fields tree) tree {
	shape := tree{}
	for name, value := range fields {
		if within, ok := owned["f:"+name].(tree); !ok {
			continue
		} else if inner, ok := value.(tree); ok {
			shape[name] = ownedShape(within, inner)
		} else {
			shape[name] = true
		}
	}
	return shape
}

// noteUncounted reports the custom resources whose pods are not in the input.
// A dump that holds the pods of a namespace holds those of its operators too.
func (a *applier) noteUncounted() {
	dumped := map[string]bool{}
	for _, p := range a.after.Pods {
		if p.Stored {
			dumped[p.Ref.Namespace], dumped[""] = true, true
		}
	}
	for _, o := range a.after.Others {
		if !o.Obj.MakesPods || !o.Written() && dumped[o.Ref.Namespace] || diag.Lists(o.Obj.Annotations[diag.IgnoreAnnotation], diag.NotModelled) {
			continue
		}
		a.after.Findings = append(a.after.Findings, diag.Finding{
			ID: diag.NotModelled, Severity: diag.Warning, Object: o.Ref, Pos: o.Pos,
			Message: "the pods of this " + o.Ref.Kind + " are not counted: an operator makes them, and podfit does not model it",
			Fix:     "add a Deployment or StatefulSet with the same replicas and requests, or read the running pods with --live",
		})
	}
}

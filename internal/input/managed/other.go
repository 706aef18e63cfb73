package managed

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"

	"podfit/internal/input/object"
)

// DigestAnnotation is all that a snapshot has of a custom resource's body: a digest of the file that would leave it as it is.
const DigestAnnotation = "podfit/digest"

// MergeOther merges an object of a kind whose schema podfit does not have. It returns nil if the cluster's stays as it is.
func MergeOther(file, live *object.Other) *object.Other {
	written := bodyOf(file.JSON)
	if digest, cut := live.Annotations[DigestAnnotation]; cut && digest == digestOf(written) {
		return nil
	} else if cut || live.JSON == nil {
		return file
	}
	if covers(bodyOf(live.JSON), written) && covers(shapeOf(written), shapeOf(appliedBody(live))) {
		return nil
	}
	last := LastApplied(live)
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

// Digest returns the value of DigestAnnotation for a cluster's object. It is empty if no file is known to leave that as it is.
func Digest(live *object.Other) string {
	if applied := appliedBody(live); applied != nil && covers(bodyOf(live.JSON), applied) {
		return digestOf(applied)
	}
	return ""
}

// digestOf has 32 bits, as a pod template's has, so that it cannot confirm a guess at a secret.
func digestOf(body tree) string {
	text, _ := json.Marshal(body) // it came from JSON, and its keys are sorted
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:4])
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

// appliedBody is what was last applied to an object, as far as the object tells, or nil.
func appliedBody(live *object.Other) tree {
	record := RecordOf(live)
	if record.Method == ClientSide {
		return bodyOf([]byte(LastApplied(live)))
	}
	for _, e := range live.ManagedFields {
		if record.Method == ServerSide && e.Manager == record.Manager && e.Operation == metav1.ManagedFieldsOperationApply && e.FieldsV1 != nil {
			return owned(bodyOf(e.FieldsV1.GetRawBytes()), bodyOf(live.JSON))
		}
	}
	return nil
}

// owned returns the fields of an object that a manager's entry names.
func owned(entry, fields tree) tree {
	own := tree{}
	for name, value := range fields {
		within, ok := entry["f:"+name].(tree)
		if inner, nested := value.(tree); nested && len(within) > 0 {
			own[name] = owned(within, inner)
		} else if ok {
			own[name] = value
		}
	}
	return own
}

package managed

import (
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/util/csaupgrade"

	"podfit/internal/input/kinds"
)

// ErrUnmergeable stands in for strategicpatch's errors, which quote the object and so may hold a secret.
var ErrUnmergeable = errors.New("the patch cannot be computed: an entry of a list lacks its key, such as a name, or two entries share one")

// Decode reads an object as the API server does, dropping unknown fields.
func Decode(k *kinds.Kind, text []byte) (kinds.APIObject, error) {
	obj := k.New().(kinds.APIObject)
	if json.Unmarshal(text, obj) != nil {
		return nil, ErrUnmergeable
	}
	return obj, nil
}

// ThreeWay sets what the file has, removes what the last applied one had and this one lacks, and leaves the rest.
// Upstream: Patcher.patchSimple in kubectl apply.
func ThreeWay(k *kinds.Kind, lastApplied, file []byte, live kinds.APIObject) (kinds.APIObject, error) {
	current, err := json.Marshal(live)
	if err != nil {
		return nil, err
	}
	keys, err := strategicpatch.NewPatchMetaFromStruct(live)
	if err != nil {
		return nil, err
	}
	patch, err := strategicpatch.CreateThreeWayMergePatch(lastApplied, file, current, keys, true)
	if err != nil {
		return nil, ErrUnmergeable
	}
	return Patch(k, current, patch)
}

// Patch applies a strategic merge patch.
func Patch(k *kinds.Kind, current, patch []byte) (kinds.APIObject, error) {
	merged, err := strategicpatch.StrategicMergePatch(current, patch, k.New())
	if err != nil {
		return nil, ErrUnmergeable
	}
	return Decode(k, merged)
}

// Apply is server-side apply. Unless it is forced, it fails on a field that another manager has with another value.
// Upstream: FieldManager.Apply, after kubectl has handed the client-side applier's fields to the new manager.
func Apply(k *kinds.Kind, file *unstructured.Unstructured, live kinds.APIObject, manager string, force bool) (kinds.APIObject, error) {
	live = live.DeepCopyObject().(kinds.APIObject)
	live.GetObjectKind().SetGroupVersionKind(k.GroupVersionKind)
	if was := RecordOf(live); was.Method == ClientSide && manager == Kubectl || was.Method == HelmClientSide && manager == Helm {
		if err := csaupgrade.UpgradeManagedFields(live, sets.New(was.Manager), manager); err != nil {
			return nil, err
		}
	}
	fields, err := managedfields.NewDefaultFieldManager(schemas(), converter{kinds.Scheme, k}, kinds.Scheme, kinds.Scheme, k.GroupVersionKind, k.Hub(), "", nil)
	if err != nil {
		return nil, err
	}
	merged, err := fields.Apply(live, file, manager, force)
	if err != nil {
		return nil, err
	}
	return k.From(merged)
}

// converter takes one version of a kind to another by way of the hub, as the Scheme has no direct conversions.
type converter struct {
	*runtime.Scheme
	kind *kinds.Kind
}

func (c converter) ConvertToVersion(obj runtime.Object, to runtime.GroupVersioner) (runtime.Object, error) {
	if converted, err := c.Scheme.ConvertToVersion(obj, to); err == nil {
		return converted, nil
	}
	internal, err := c.Scheme.ConvertToVersion(obj, c.kind.Hub())
	if err != nil {
		return nil, err
	}
	return c.Scheme.ConvertToVersion(internal, to)
}

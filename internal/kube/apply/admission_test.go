package apply_test

import (
	"fmt"
	"strings"
	"testing"

	"podfit/internal/kube/apply"
	"podfit/test/fixture"
)

func quota(hard, used string) stored {
	return created(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: q, namespace: default}, spec: {hard: {` + hard + `}}, status: {used: {` + used + `}}}`)
}

func claim(size string) string {
	return `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: default}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: ` + size + `}}}}`
}

func class(fields string) stored {
	return created(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: disk, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}, provisioner: p, ` + fields + `}`)
}

// policyOn is a policy on Deployments with its binding.
func policyOn(spec, binding string) []stored {
	return []stored{
		created(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: p}, spec: {` + spec +
			`, matchConstraints: {resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: ["*"], resources: [deployments]}]}}}`),
		created(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: b}, spec: {policyName: p, ` + binding + `}}`),
	}
}

func TestAdmissionOfObjects(t *testing.T) {
	const (
		deny    = "validationActions: [Deny]"
		denied  = "web refused: ValidatingAdmissionPolicy 'p' with binding 'b' denied request: "
		few     = `validations: [{expression: "object.spec.replicas < 3", messageExpression: "string(object.spec.replicas) + ' is too many'"}]`
		byParam = `paramKind: {apiVersion: example.com/v2, kind: Widget}, validations: [{expression: "object.spec.replicas <= params.most"}]`
		service = `{apiVersion: v1, kind: Service, metadata: {name: s}, spec: {type: LoadBalancer, ports: [{name: a, port: 1}, {name: b, port: 2}]}}`
		token   = `{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {key: ` + secret + `}}`
		widget  = `{apiVersion: example.com/%s, kind: %s, metadata: {name: w}, most: 2}`
		crd     = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: d},
			spec: {group: example.com, scope: Namespaced, names: {kind: Gadget, plural: gadgets}, versions: [{name: v1, served: true}]}}`
	)
	three := web("replicas: 3,", one)
	bound := func() stored {
		return clientSide(claim("1Gi")).edit("{spec: {storageClassName: disk, volumeName: v}, status: {phase: Bound, capacity: {storage: 1Gi}}}")
	}
	with := func(objects ...stored) []stored { return objects }
	for name, c := range map[string]struct {
		cluster []stored
		files   []string
		want    string
	}{
		"a missing namespace":       {nil, []string{strings.Replace(three, "default", "defalt", 1)}, `web refused: namespaces "defalt" not found`},
		"one that comes later":      {nil, []string{strings.Replace(three, "default", "new", 1), `{apiVersion: v1, kind: Namespace, metadata: {name: new}}`}, "web created, new created"},
		"a missing kind":            {nil, []string{fmt.Sprintf(widget, "v1", "Gadget")}, `w refused: no matches for kind "Gadget" in version "example.com/v1"`},
		"a bad name":                {nil, []string{strings.Replace(fmt.Sprintf(widget, "v2", "Widget"), "name: w", "name: W", 1)}, "W refused: metadata.name: Invalid value…"},
		"a missing version":         {nil, []string{fmt.Sprintf(widget, "v1", "Widget")}, `w refused: no matches…`},
		"a kind that the files add": {nil, []string{fmt.Sprintf(widget, "v1", "Gadget"), crd}, "w created, d …"},
		"a count":                   {with(quota("count/deployments.apps: 1", ""), created(named("old", three))), []string{three}, "web refused: exceeded quota: q, requested: count/deployments.apps=1, used: count/deployments.apps=1…"},
		"an update counts once":     {with(quota("count/deployments.apps: 1", ""), clientSide(three)), []string{web("", one)}, "web updated"},
		"node ports":                {with(quota("services.nodeports: 1", "")), []string{service}, "s refused: …requested: services.nodeports=2…"},
		"the default class":         {with(class(""), quota("disk.storageclass.storage.k8s.io/requests.storage: 1Gi", "")), []string{claim("2Gi")}, "data refused: exceeded quota…"},
		"a LimitRange":              {with(created(`{apiVersion: v1, kind: LimitRange, metadata: {name: l, namespace: default}, spec: {limits: [{type: PersistentVolumeClaim, min: {storage: 5Gi}}]}}`)), []string{claim("2Gi")}, "data refused: minimum storage usage per PersistentVolumeClaim is 5Gi, but request is 2Gi"},
		"a claim cannot grow":       {with(class(""), bound()), []string{claim("2Gi")}, "data refused: only dynamically provisioned pvc can be resized…"},
		"unless its class allows":   {with(class("allowVolumeExpansion: true"), bound()), []string{claim("2Gi")}, "data updated"},
		"and the quota":             {with(class("allowVolumeExpansion: true"), bound(), quota("requests.storage: 3Gi", "")), []string{claim("4Gi")}, "data refused: …requested: requests.storage=3Gi, used: requests.storage=1Gi…"},
		"Secrets with room":         {with(quota("secrets: 5", "secrets: 4")), []string{fmt.Sprintf(token, "a")}, "a created"},
		"Secrets that may be new":   {with(quota("secrets: 5", "secrets: 5")), []string{fmt.Sprintf(token, "a")}, "a created, a unchecked: …"},
		"too many either way":       {with(quota("secrets: 1", "secrets: 0")), []string{fmt.Sprintf(token, "a"), fmt.Sprintf(token, "b")}, "a created, b refused: exceeded quota…"},
		"a policy":                  {policyOn(few, deny), []string{three}, denied + "3 is too many"},
		"that is met":               {policyOn(few, deny), []string{web("", one)}, "web created"},
		"that only warns":           {policyOn(few, "validationActions: [Warn]"), []string{three}, "web created"},
		"of other namespaces":       {policyOn(few, deny+", matchResources: {namespaceSelector: {matchLabels: {env: prod}}}"), []string{three}, "web created"},
		"with a condition":          {policyOn(few+`, matchConditions: [{name: c, expression: "request.operation == 'UPDATE'"}]`, deny), []string{three}, "web created"},
		"on the old object":         {append(policyOn(`validations: [{expression: "object.spec.replicas >= oldObject.spec.replicas"}]`, deny), clientSide(three)), []string{web("replicas: 2,", one)}, denied + "failed expression: …"},
		"that breaks":               {policyOn(`validations: [{expression: "object.spec.nothing == 1"}]`, deny), []string{three}, denied + "…no such key: nothing"},
		"and may":                   {policyOn(`failurePolicy: Ignore, validations: [{expression: "object.spec.nothing == 1"}]`, deny), []string{three}, "web created"},
		"that would quote a secret": {policyOn(`validations: [{expression: "false", message: "no", messageExpression: "object.spec.template.spec.containers[0].env[0].value"}]`, deny), []string{three}, denied + "no"},
		"about the user":            {policyOn(`validations: [{expression: "'admins' in request.userInfo.groups"}]`, deny), []string{three}, "web created, web unchecked: …for some users…"},
		"with unread parameters":    {policyOn(byParam, deny+", paramRef: {name: w}"), []string{three}, "web created, web unchecked: …parameters…"},
		"with parameters":           {policyOn(byParam, deny+", paramRef: {name: w}"), []string{three, fmt.Sprintf(widget, "v2", "Widget")}, denied + "…, w created"},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, fixture.Over(t, apply.Options{}, snapshotOf(c.cluster...), c.files...), c.want)
		})
	}
}

func TestHelmNeedsRoomForItsOwnSecret(t *testing.T) {
	r := fixture.Over(t, apply.Options{HelmRelease: "shop"}, snapshotOf(quota("secrets: 5", "secrets: 5")), web("", one))
	expect(t, r, "sh.helm.release.v1.shop refused: exceeded quota…")
}

func TestCreateNamespace(t *testing.T) {
	file := strings.Replace(web("", one), "default", "new", 1)
	expect(t, fixture.Over(t, apply.Options{Namespace: "new", CreateNamespace: true}, snapshotOf(), file), "new created, web created")
}

package apply_test

import (
	"fmt"
	"strings"
	"testing"

	"podfit/internal/kube/apply"
	"podfit/internal/kubeversion"
	"podfit/test/fixture"
)

const (
	one     = "image: a:1,"
	limited = `{spec: {template: {spec: {containers: [{name: app, resources: {limits: {memory: 1Gi}}}]}}}}`
	scaled  = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: default}, spec: {replicas: 7}}`
)

// A dump and a snapshot must come to the same.
var readings = map[string]func(...stored) string{"dump": dumpOf, "snapshot": snapshotOf}

func TestMerging(t *testing.T) {
	four := web("replicas: 4,", one)
	for name, c := range map[string]struct {
		cluster stored
		opts    apply.Options
		file    string
		outcome string
		// is reads "REPLICAS IMAGE LIMIT".
		is string
	}{
		"the same file":                  {clientSide(four), apply.Options{}, four, "web unchanged", "4 a:1 0"},
		"replicas left out":              {clientSide(four), apply.Options{}, web("", one), "web updated", "1 a:1 0"},
		"replicas never applied":         {clientSide(web("", one)).edit("{spec: {replicas: 6}}"), apply.Options{}, web("", one), "web unchanged", "6 a:1 0"},
		"a limit set by hand stays":      {clientSide(four).edit(limited), apply.Options{}, web("replicas: 4,", "image: a:2,"), "web updated", "4 a:2 1Gi"},
		"and is no change":               {clientSide(four).edit(limited), apply.Options{}, four, "web unchanged", "4 a:1 1Gi"},
		"with no record it goes":         {created(four).edit(limited), apply.Options{}, web("", one), "web updated", "4 a:1 0"},
		"server-side drops its own":      {serverSide("argocd", web("replicas: 4,", one+"resources: {limits: {memory: 1Gi}},")), apply.Options{}, four, "web updated", "4 a:1 0"},
		"and leaves an autoscaler's":     {serverSide("argocd", four).then("scaler", scaled), apply.Options{}, web("", one), "web unchanged", "7 a:1 0"},
		"a GitOps tool forces":           {serverSide("argocd", four).then("scaler", scaled), apply.Options{}, four, "web updated", "4 a:1 0"},
		"kubectl does not":               {serverSide("kubectl", four).then("scaler", scaled), apply.Options{ServerSide: true}, four, `web refused: …conflict with "scaler"…`, "7 a:1 0"},
		"unless it is told to":           {serverSide("kubectl", four).then("scaler", scaled), apply.Options{ServerSide: true, ForceConflicts: true}, four, "web updated", "4 a:1 0"},
		"a request above the kept limit": {clientSide(four).edit(limited), apply.Options{}, web("replicas: 4,", one+"resources: {requests: {memory: 2Gi}},"), "web refused: …less than or equal to memory limit…", "4 a:1 1Gi"},
		"an unknown field":               {clientSide(four), apply.Options{}, web("replica: 2,", one), `web refused: …unknown field "spec.replica"`, "4 a:1 0"},
		"another selector":               {clientSide(four), apply.Options{}, strings.ReplaceAll(four, "app: web", "app: new"), "web refused: …field is immutable", "4 a:1 0"},
	} {
		for reading, text := range readings {
			t.Run(name+"/"+reading, func(t *testing.T) {
				r := fixture.Over(t, c.opts, text(c.cluster), c.file)
				expect(t, r, c.outcome)
				spec := r.After.Deployments[0].Obj.Spec
				app := spec.Template.Spec.Containers[0]
				if got := fmt.Sprint(*spec.Replicas, " ", app.Image, " ", app.Resources.Limits.Memory()); got != c.is {
					t.Errorf("it is %s, want %s", got, c.is)
				}
			})
		}
	}
}

func job(name, metadata, value string) string {
	return `{apiVersion: batch/v1, kind: Job, metadata: {` + metadata + ` name: ` + name + `, namespace: default}, spec: {template: {spec: {restartPolicy: Never,
		containers: [{name: a, image: a, env: [{name: PASSWORD, value: ` + value + `}]}]}}}}`
}

// generatedLabels is what the API server adds to Job j.
const generatedLabels = `{spec: {selector: {matchLabels: {batch.kubernetes.io/controller-uid: uid-j}}, template: {metadata: {labels:
	{batch.kubernetes.io/controller-uid: uid-j, controller-uid: uid-j, batch.kubernetes.io/job-name: j, job-name: j}}}}}`

func TestWhatASnapshotLeavesOutStillCounts(t *testing.T) {
	const (
		db = `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, namespace: default}, spec: {replicas: %d, selector: {matchLabels: {app: db}},
			template: {metadata: {labels: {app: db}}, spec: {containers: [{name: a, image: a}]}}, volumeClaimTemplates: [{metadata: {name: data,
			annotations: {backup: daily}}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: %s}}}}]}}`
		kept    = `{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: c}, provisioner: p, reclaimPolicy: Retain, parameters: {a: b}}`
		service = `{apiVersion: v1, kind: Service, metadata: {name: s, namespace: default}, spec: {%s ports: [{port: 80, targetPort: http}]}}`
	)
	ran := clientSide(job("j", "", secret)).edit(generatedLabels)
	for name, c := range map[string]struct {
		cluster    stored
		file, want string
	}{
		"the same class":        {clientSide(kept), kept, "c unchanged"},
		"the same history":      {serverSide("helm", web("revisionHistoryLimit: 5,", one)), web("revisionHistoryLimit: 5,", one), "web unchanged"},
		"the same claims":       {serverSide("helm", fmt.Sprintf(db, 1, "1Gi")), fmt.Sprintf(db, 1, "1Gi"), "db unchanged"},
		"the same Job":          {ran, job("j", "", secret), "j unchanged"},
		"another variable":      {ran, job("j", "", "other"), "j refused: spec.template: …field is immutable"},
		"more replicas":         {clientSide(fmt.Sprintf(db, 1, "1Gi")), fmt.Sprintf(db, 2, "1Gi"), "db updated"},
		"larger claims":         {clientSide(fmt.Sprintf(db, 1, "1Gi")), fmt.Sprintf(db, 1, "2Gi"), "db refused: …"},
		"the same node ports":   {clientSide(fmt.Sprintf(service, "type: NodePort,")), fmt.Sprintf(service, "type: NodePort,"), "s unchanged"},
		"the same headless one": {clientSide(fmt.Sprintf(service, "clusterIP: None,")), fmt.Sprintf(service, "clusterIP: None,"), "s unchanged"},
	} {
		for reading, text := range readings {
			t.Run(name+"/"+reading, func(t *testing.T) { expect(t, fixture.Over(t, apply.Options{}, text(c.cluster), c.file), c.want) })
		}
	}
}

func TestASnapshotCannotTellWhatChangesInASuspendedJob(t *testing.T) {
	suspended := func(value string) string {
		return strings.Replace(job("j", "", value), "spec: {template", "spec: {suspend: true, template", 1)
	}
	waiting := clientSide(suspended(secret)).edit(generatedLabels)
	expect(t, fixture.Over(t, apply.Options{}, dumpOf(waiting), suspended("other")), "j refused: spec.template…immutable")
	expect(t, fixture.Over(t, apply.Options{}, snapshotOf(waiting), suspended("other")), "j updated, j unchecked: its template changes…")
	expect(t, fixture.Over(t, apply.Options{}, snapshotOf(waiting), suspended(secret)), "j unchanged")
}

func TestAStatefulSetKeepsItsServiceInEveryRelease(t *testing.T) {
	const db = `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, namespace: default}, spec: {serviceName: %s, selector: {matchLabels: {app: db}},
		template: {metadata: {labels: {app: db}}, spec: {containers: [{name: a, image: a}]}}}}`
	for v := kubeversion.Oldest; v <= kubeversion.Newest; v++ {
		expect(t, fixture.Over(t, apply.Options{Version: v}, dumpOf(clientSide(fmt.Sprintf(db, "one"))), fmt.Sprintf(db, "other")), "db refused: …")
	}
}

func TestASnapshotHoldsNoVariable(t *testing.T) {
	file := web("", one)
	if text := snapshotOf(clientSide(file), serverSide("helm", job("j", "", secret))); strings.Contains(text, secret) || strings.Contains(text, "PASSWORD") {
		t.Error(text)
	}
}

func TestAnEditedCopyIsTheChangeInEitherOrder(t *testing.T) {
	cluster := dumpOf(clientSide(web("replicas: 4,", one)))
	copied := strings.Replace(web("replicas: 9,", one), "name: web,", "name: web, uid: uid-web,", 1)
	for _, files := range [][2]string{{cluster, copied}, {copied, cluster}} {
		r := fixture.Over(t, apply.Options{}, files[0], files[1])
		if expect(t, r, "web updated"); *r.After.Deployments[0].Obj.Spec.Replicas != 9 {
			t.Errorf("it has %d replicas", *r.After.Deployments[0].Obj.Spec.Replicas)
		}
	}
}

func TestAnAutoscalerOfTheFirstVersionIsHeldInTheSecond(t *testing.T) {
	set := fixture.Load(t, `{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: h},
		spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 5, targetCPUUtilizationPercentage: 60}}`)
	if spec := set.Autoscalers[0].Obj.Spec; *spec.MinReplicas != 1 || *spec.Metrics[0].Resource.Target.AverageUtilization != 60 {
		t.Errorf("got %+v", spec)
	}
}

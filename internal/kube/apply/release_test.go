package apply_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/labels"

	"podfit/internal/kube/apply"
	"podfit/test/fixture"
)

func named(name, file string) string {
	return strings.Replace(file, "name: web,", "name: "+name+",", 1)
}

func TestPruning(t *testing.T) {
	file := web("", one)
	helm, byLabel := apply.Options{HelmRelease: "shop"}, apply.Options{Prune: true, Selector: labels.Set{"part": "shop"}.AsSelector()}
	mine := func() stored { return clientSide(file).inRelease("shop") }
	old := named("old", file)
	for name, c := range map[string]struct {
		opts  apply.Options
		other stored
		file  string
		want  string
	}{
		"nothing by default":    {apply.Options{}, clientSide(old).inRelease("shop"), file, "web …"},
		"the release's":         {helm, created(old).inRelease("shop"), file, "old pruned, web …"},
		"not another's":         {helm, created(old).inRelease("blog"), file, "web …"},
		"not what Helm keeps":   {helm, created(old).inRelease("shop").edit("{metadata: {annotations: {helm.sh/resource-policy: keep}}}"), file, "web …"},
		"not after a refusal":   {helm, created(old).inRelease("shop"), web("replicas: -1,", one), "web refused: …"},
		"no adoption":           {helm, created(old), old, "old refused: …invalid ownership metadata"},
		"by label":              {byLabel, clientSide(old), file, "old pruned, web …"},
		"only what was applied": {byLabel, created(old), file, "web …"},
	} {
		for reading, text := range readings {
			t.Run(name+"/"+reading, func(t *testing.T) {
				r := fixture.Over(t, c.opts, text(c.other, mine()), c.file)
				if expect(t, r, c.want); strings.Contains(outcomes(r), "pruned") != strings.Contains(c.want, "pruned") {
					t.Errorf("got %s", outcomes(r))
				}
			})
		}
	}
}

func TestHooksTakeTurns(t *testing.T) {
	hook := func(name, marks string) string { return job(name, "annotations: {"+marks+"},", "x") }
	files := []string{
		web("", one), hook("late", `helm.sh/hook: "pre-install,pre-upgrade", helm.sh/hook-weight: "5"`), hook("early", `helm.sh/hook: pre-install`),
		hook("after", `helm.sh/hook: post-upgrade`), hook("test", `helm.sh/hook: test`), hook("sync", `argocd.argoproj.io/hook: PostSync`),
	}
	for want, cluster := range map[string]string{
		"web 0, late -1, early -2, sync 1, ": dumpOf(), "web 0, late -1, after 1, sync 2, ": dumpOf(clientSide(files[0])),
	} {
		got := ""
		for _, src := range fixture.Over(t, apply.Options{}, cluster, files...).After.Applied {
			got += fmt.Sprint(src.Ref.Name, " ", src.Step, ", ")
		}
		if got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

package settings

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

var cases = []struct{ container, want string }{
	{`args: [-Xms1g, -Xmx2048M]`, "-Xmx2g at args[1]"},
	{`command: [java, -Xmx1g, -XX:MaxHeapSize=3g, -jar, a.jar, -Xmx9g]`, "-Xmx3g at command[2]"},
	{`command: [java, -cp, a.jar, -Xmx1g, Main]`, "-Xmx1g at command[3]"},
	{`env: [{name: ES_JAVA_OPTS, value: "-Dpassword=hunter2 -Xmx512m"}, {name: JAVA_TOOL_OPTIONS, value: -Xmx1g}]`, "-Xmx512m at env[0].value"},
	{`{env: [{name: _JAVA_OPTIONS, value: -Xmx4g}], args: [-Xmx1g]}`, "-Xmx4g at env[0].value"},
	{`env: [{name: JAVA_OPTS, value: "-XX:MaxRAMPercentage=87.5 -XX:ActiveProcessorCount=4"}]`, "-XX:MaxRAMPercentage=87.5 at env[0].value; -XX:ActiveProcessorCount=4 at env[0].value"},
	{`args: [-Xmx1g, -XX:MaxRAMPercentage=100]`, "-Xmx1g at args[0]"},
	{`{env: [{name: HEAP, value: 3g}], args: ["-Xmx$(HEAP)"]}`, "-Xmx3g at args[0]"},
	{`{env: [{name: JAVA_OPTS, value: -Xmx8g}], args: ["-Xmx$(FROM_A_CONFIGMAP)"]}`, ""},
	{`{env: [{name: JAVA_OPTS, value: -Xmx4g}], command: [sh, -c, "exec java -Xmx1g $JAVA_OPTS -jar a.jar"]}`, "-Xmx4g at command[2]"},
	{`{command: [/bin/bash, -euo, pipefail, -c], args: ["# -Xmx9g\necho -Xmx8g\nexport JAVA_OPTS='-Xms1g -Xmx2g'\n./start"]}`, "-Xmx2g at args[0]"},
	{`args: [-Xmx99999999999999999g]`, ""},
	{`env: [{name: NODE_OPTIONS, value: --max_old_space_size=4096}]`, "--max-old-space-size=4096 at env[0].value"},
	{`{env: [{name: NODE_OPTIONS, value: --max-old-space-size=4096}], command: [node, --max-old-space-size=300, a.js]}`, "--max-old-space-size=300 at command[1]"},
	{`env: [{name: GOMEMLIMIT, value: 1536MiB}, {name: GOMAXPROCS, value: "8"}]`, "GOMEMLIMIT=1536MiB at env[0].value; GOMAXPROCS=8 at env[1].value"},
	{`env: [{name: GOMEMLIMIT, value: "off"}, {name: GOMAXPROCS, value: hunter2}]`, ""},
	{`env: [{name: GOMAXPROCS, value: "8"}, {name: GOMAXPROCS, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}]`, ""},
	{`command: [gunicorn, -w, "9", "app:app"]`, "9 workers at command[2]"},
	{`command: [/venv/bin/gunicorn, -w9, --worker-class=gevent]`, "9 workers at command[1]"},
	{`command: [python, -m, uvicorn, --workers=3]`, "3 workers at command[3]"},
	{`env: [{name: GUNICORN_CMD_ARGS, value: "--bind=:80 --workers 5"}, {name: WEB_CONCURRENCY, value: "2"}]`, "5 workers at env[0].value"},
	{`command: [sh, -ec, "migrate --token hunter2 && gunicorn \\\n --workers ${N:-17} app; grep -w 3 log"]`, "17 workers at command[2]"},
	{`{envFrom: [{configMapRef: {name: x}}], command: [sh, -c, "gunicorn --workers ${N:-17}"]}`, ""},
	{`{env: [{name: WEB_CONCURRENCY, value: "30"}], command: [sh, -c, "gunicorn -w $(nproc)"]}`, ""},
	{`command: [celery, worker, -c, "16"]`, "16 workers at command[3]"},
	{`command: [celery, worker, -P, gevent, -c, "500"]`, ""},
	{`command: [controller, --workers=50]`, ""},
	{`command: [sh, -c, "gunicorn -w 4 'unclosed"]`, ""},
	{`env: [{name: NVIDIA_VISIBLE_DEVICES, value: all}]`, "NVIDIA_VISIBLE_DEVICES=all at env[0].value"},
	{`env: [{name: NVIDIA_VISIBLE_DEVICES, value: "GPU-hunter2,GPU-b"}]`, "NVIDIA_VISIBLE_DEVICES=0,1 at env[0].value"},
	{`env: [{name: NVIDIA_VISIBLE_DEVICES}]`, "NVIDIA_VISIBLE_DEVICES=none at env[0].value"},
	{`command: [sh, -c, "NVIDIA_VISIBLE_DEVICES=all OMP_NUM_THREADS=32 train"]`, "OMP_NUM_THREADS=32 at command[2]"},
}

func TestReadAndCut(t *testing.T) {
	for _, tc := range cases {
		var c corev1.Container
		if err := yaml.UnmarshalStrict([]byte(tc.container), &c); err != nil {
			t.Fatalf("%s: %v", tc.container, err)
		}
		var got []string
		for _, s := range Read(&c) {
			got = append(got, fmt.Sprint(s, " at ", s.Field))
		}
		if got := strings.Join(got, "; "); got != tc.want {
			t.Errorf("%s:\n got %s\nwant %s", tc.container, got, tc.want)
		}
		checkCut(t, &c)
		if cut := fmt.Sprint(Cut(&c)); strings.Contains(cut, "hunter2") {
			t.Errorf("%s: the cut keeps a secret: %s", tc.container, cut)
		}
	}
}

func checkCut(t *testing.T, c *corev1.Container) {
	t.Helper()
	whole, cut := Read(c), Read(&corev1.Container{Env: Cut(c)})
	if !slices.EqualFunc(whole, cut, func(a, b Setting) bool { return a.Kind == b.Kind && a.Value == b.Value }) {
		t.Errorf("%v became %v when cut", whole, cut)
	}
}

func TestVariablesThatDoubleAreBounded(t *testing.T) {
	c := corev1.Container{Env: []corev1.EnvVar{{Name: "GOMAXPROCS", Value: "2"}, {Name: "A", Value: "x"}}}
	for range 100 {
		c.Env = append(c.Env, corev1.EnvVar{Name: "A", Value: "$(A)$(A)"})
	}
	c.Command = []string{"sh", "-c", strings.Repeat("A=$A$A;", 100)}
	if got := fmt.Sprint(Read(&c)); got != "[GOMAXPROCS=2]" {
		t.Errorf("got %s", got)
	}
}

func FuzzScript(f *testing.F) {
	f.Add("JAVA_OPTS", "-Xmx1g", "N=3; gunicorn -w ${N:-4} && node --max-old-space-size=$(X)")
	f.Fuzz(func(t *testing.T, name, value, script string) {
		checkCut(t, &corev1.Container{Env: []corev1.EnvVar{{Name: name, Value: value}}, Command: []string{"sh", "-c", script}})
	})
}

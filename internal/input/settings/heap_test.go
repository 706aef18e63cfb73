package settings

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestHeapShareSurvivesACut(t *testing.T) {
	for text, want := range map[string]float64{
		`{image: nginx}`: 0,
		`{image: example.com/java/javascript-runner}`:                                        0,
		`{image: "eclipse-temurin:17-jre"}`:                                                  0.25,
		`{image: "eclipse-temurin:17-jre", args: [-Xmx1g]}`:                                  0,
		`{command: [sh, -c, "exec /opt/bin/java -Dkey=planted -jar a.jar"]}`:                 0.25,
		`{env: [{name: ES_JAVA_OPTS, value: -Dkey=planted}]}`:                                0.25,
		`{env: [{name: JAVA_OPTS, value: "-XX:MaxRAMPercentage=75"}]}`:                       0.75,
		`{env: [{name: planted, valueFrom: {resourceFieldRef: {resource: limits.memory}}}]}`: 1,
	} {
		var c corev1.Container
		if err := yaml.UnmarshalStrict([]byte(text), &c); err != nil {
			t.Fatal(err)
		}
		cut := corev1.Container{Image: c.Image, Env: Cut(&c)}
		if HeapShare(&c) != want || HeapShare(&cut) != want || strings.Contains(fmt.Sprint(cut.Env), "planted") {
			t.Errorf("%s: %g, and %g once cut to %v; want %g", text, HeapShare(&c), HeapShare(&cut), cut.Env, want)
		}
	}
}

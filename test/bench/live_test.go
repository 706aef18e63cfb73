//go:build linux

package bench

import (
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/types"

	"podfit/test/livetest"
)

// BenchmarkLive times commands that read 5,000 nodes of 30 images each and
// 30,000 pods of about 6 kB. A stand-in serves them as an API server does: over
// TLS, in gzipped protobuf pages. Only podfit's own process is measured.
func BenchmarkLive(b *testing.B) {
	const pods = 30_000
	binary, dir := buildPodfit(b), b.TempDir()
	writePages(b, dir, cluster{form: asBulkDump, nodes: maxNodes, pods: pods})
	mux := http.NewServeMux()
	for _, resource := range []string{"nodes", "pods"} {
		mux.HandleFunc("/api/v1/"+resource, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", runtime.ContentTypeProtobuf)
			w.Header().Set("Content-Encoding", "gzip")
			http.ServeFile(w, r, filepath.Join(dir, cmp.Or(r.FormValue("continue"), resource+"-0")))
		})
	}
	kubeconfig := livetest.APIServer(b, mux)
	for name, command := range map[string]string{
		"top": "top nodes -o csv", "plan": "plan --live -o json", "snapshot": "snapshot",
	} {
		b.Run(name, func(b *testing.B) {
			var total cost
			for b.Loop() {
				output, err := os.Create(filepath.Join(dir, "output"))
				must(b, err)
				cmd := exec.Command(binary, strings.Fields(command)...)
				cmd.Env, cmd.Stdout = append(os.Environ(), "KUBECONFIG="+kubeconfig), output
				must(b, cmd.Run())
				must(b, output.Close())
				run := costOf(cmd.ProcessState)
				total = cost{cpu: total.cpu + run.cpu, peakBytes: max(total.peakBytes, run.peakBytes)}
			}
			b.ReportMetric((total.cpu / time.Duration(b.N)).Seconds(), "cpu-s")
			b.ReportMetric(float64(total.peakBytes)/(1<<20), "peak-MiB")
		})
	}
}

// writePages writes nodes-0, nodes-1 and so on, and likewise pods. A page's continue token names the next file.
func writePages(tb testing.TB, dir string, c cluster) {
	const pageSize = 500
	write := func(list livetest.List, resource string, done, total int) {
		if done < total {
			list.SetContinue(fmt.Sprintf("%s-%d", resource, done/pageSize))
		}
		file, err := os.Create(filepath.Join(dir, fmt.Sprintf("%s-%d", resource, done/pageSize-1)))
		must(tb, err)
		zip, _ := gzip.NewWriterLevel(file, gzip.BestSpeed)
		must(tb, protobuf.NewSerializer(runtime.NewScheme(), runtime.NewScheme()).Encode(list, zip))
		must(tb, zip.Close())
		must(tb, file.Close())
	}
	var nodes corev1.NodeList
	var pods corev1.PodList
	count := 0
	for text := range c.objects() {
		if count++; count <= c.nodes {
			nodes.Items = append(nodes.Items, liveNode(tb, text))
		} else {
			var pod corev1.Pod
			must(tb, json.Unmarshal([]byte(text), &pod))
			pods.Items = append(pods.Items, pod)
		}
		if len(nodes.Items) == pageSize {
			write(&nodes, "nodes", count, c.nodes)
			nodes = corev1.NodeList{}
		} else if len(pods.Items) == pageSize {
			write(&pods, "pods", count-c.nodes, c.pods)
			pods = corev1.PodList{}
		}
	}
}

func liveNode(tb testing.TB, text string) (node corev1.Node) {
	must(tb, json.Unmarshal([]byte(text), &node))
	node.UID = types.UID(node.Name)
	for i := range 30 {
		name := fmt.Sprint("example.test/app-", i)
		node.Status.Images = append(node.Status.Images,
			corev1.ContainerImage{Names: []string{fmt.Sprintf("%s@sha256:%064x", name, i), name + ":1"}, SizeBytes: 100 << 20})
	}
	return node
}

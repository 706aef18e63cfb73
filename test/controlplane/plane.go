// Package controlplane runs a real Kubernetes control plane on loopback, for
// tests that hold podfit against it: etcd, kube-apiserver and, on request,
// kube-scheduler and kube-controller-manager. There is no kubelet, so pods are
// bound but never start, and nodes are plain objects.
//
// The binaries come from the folder that K8S_BIN names. Only tests import this
// package.
package controlplane

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"
)

// BinEnv names the variable that points at the folder of Kubernetes binaries.
const BinEnv = "K8S_BIN"

// WorkloadControllers turn workloads into pods and keep the status of quotas
// and disruption budgets.
var WorkloadControllers = []string{
	"deployment", "replicaset", "replicationcontroller", "statefulset",
	"daemonset", "job", "resourcequota", "disruption",
}

// Options says what to run beside etcd and the API server.
type Options struct {
	// APIServerFlags are added to the API server's own.
	APIServerFlags []string
	// Users may log in beside the administrator. They have no rights until a
	// role is bound to them; see Plane.KubeconfigFor.
	Users []string
	// ServiceAccounts refuses a pod whose account is missing, as a real cluster
	// does. The serviceaccount controller then has to run.
	ServiceAccounts bool
	// AuditLog records every request's metadata in Plane.AuditLogPath.
	AuditLog bool
	// Scheduler starts kube-scheduler with its default profile. For any other,
	// call Plane.StartScheduler.
	Scheduler bool
	// Controllers are started in kube-controller-manager; none by default.
	Controllers []string
}

// Plane is a running control plane. Its Client acts as the administrator.
type Plane struct {
	*Client
	// Config and Kubeconfig (a path) are the administrator's.
	Config     *rest.Config
	Kubeconfig string

	bin, dir  string
	processes []*Process
}

// ForTest starts a control plane that stops with the test, or skips the test
// when K8S_BIN is unset.
func ForTest(t testing.TB, opts Options) *Plane {
	t.Helper()
	bin := os.Getenv(BinEnv)
	if bin == "" {
		t.Skipf("needs a real control plane: set %s to a folder with etcd and the Kubernetes server binaries", BinEnv)
	}
	plane, err := Start(t.Context(), bin, opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(plane.Stop)
	return plane
}

// Start runs the binaries in bin and returns once the API server is ready.
// The caller must Stop the plane.
func Start(ctx context.Context, bin string, opts Options) (*Plane, error) {
	dir, err := os.MkdirTemp("", "controlplane-")
	if err != nil {
		return nil, err
	}
	p := &Plane{bin: bin, dir: dir}
	if err := p.boot(ctx, opts); err != nil {
		p.Stop()
		return nil, fmt.Errorf("starting a control plane: %w", err)
	}
	return p, nil
}

// Stop ends every process and removes the plane's files.
func (p *Plane) Stop() {
	for _, process := range slices.Backward(p.processes) {
		process.Stop()
	}
	os.RemoveAll(p.dir)
}

// AuditLogPath is the API server's audit log, one JSON event a line.
func (p *Plane) AuditLogPath() string { return p.path("audit.log") }

func (p *Plane) path(name string) string { return filepath.Join(p.dir, name) }

func (p *Plane) boot(ctx context.Context, opts Options) error {
	ports, err := freePorts(3)
	if err != nil {
		return err
	}
	etcd := fmt.Sprintf("http://127.0.0.1:%d", ports[0])
	_, err = p.start("etcd", "--data-dir="+p.path("etcd"), "--unsafe-no-fsync",
		"--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		fmt.Sprintf("--listen-peer-urls=http://127.0.0.1:%d", ports[1]))
	if err != nil {
		return err
	}
	if err := p.startAPIServer(ctx, etcd, ports[2], opts); err != nil {
		return err
	}
	if opts.Scheduler {
		if _, err := p.StartScheduler(nil); err != nil {
			return err
		}
	}
	if len(opts.Controllers) > 0 {
		_, err = p.StartControllers(opts.Controllers...)
	}
	return err
}

const auditPolicy = `{"apiVersion": "audit.k8s.io/v1", "kind": "Policy",
"omitStages": ["RequestReceived"], "rules": [{"level": "Metadata"}]}`

func (p *Plane) startAPIServer(ctx context.Context, etcd string, port int, opts Options) error {
	if err := p.writeCredentials(fmt.Sprintf("https://127.0.0.1:%d", port), opts.Users); err != nil {
		return err
	}
	flags := []string{
		"--etcd-servers=" + etcd, "--bind-address=127.0.0.1", fmt.Sprintf("--secure-port=%d", port),
		"--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
		"--tls-cert-file=" + p.path(certFile), "--tls-private-key-file=" + p.path(keyFile),
		"--token-auth-file=" + p.path(tokenFile), "--authorization-mode=RBAC",
		"--service-account-issuer=podfit-test", "--service-account-key-file=" + p.path(keyFile),
		"--service-account-signing-key-file=" + p.path(keyFile),
		"--service-cluster-ip-range=10.96.0.0/16", "--allow-privileged",
		// Each of these waits for a controller or kubelet that does not run here.
		"--disable-admission-plugins=TaintNodesByCondition,StorageObjectInUseProtection",
	}
	if !opts.ServiceAccounts {
		flags = append(flags, "--disable-admission-plugins=ServiceAccount")
	}
	if opts.AuditLog {
		policy := p.path("audit-policy.json")
		if err := os.WriteFile(policy, []byte(auditPolicy), 0o600); err != nil {
			return err
		}
		flags = append(flags, "--audit-policy-file="+policy, "--audit-log-path="+p.AuditLogPath())
	}
	server, err := p.start("kube-apiserver", append(flags, opts.APIServerFlags...)...)
	if err != nil {
		return err
	}
	return WaitFor(ctx, "the API server", 3*time.Minute, func() (bool, error) {
		ready := p.Do(ctx, http.MethodGet, "/readyz", nil, nil) == nil &&
			p.Do(ctx, http.MethodGet, "/api/v1/namespaces/default", nil, nil) == nil
		return ready, server.Err()
	})
}

// WaitFor polls done until it reports true or an error, or patience runs out.
func WaitFor(ctx context.Context, what string, patience time.Duration, done func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for pause := 2 * time.Millisecond; ; pause = min(pause*3/2, 200*time.Millisecond) {
		ok, err := done()
		if err == nil && ok {
			return nil
		}
		if err == nil {
			select {
			case <-time.After(pause):
				continue
			case <-ctx.Done():
				err = ctx.Err()
			}
		}
		return fmt.Errorf("waiting for %s: %w", what, err)
	}
}

// StartControllers runs the named controllers of kube-controller-manager.
func (p *Plane) StartControllers(names ...string) (*Process, error) {
	return p.start("kube-controller-manager", "--kubeconfig="+p.Kubeconfig,
		"--controllers="+strings.Join(names, ","), "--leader-elect=false", "--secure-port=0",
		fmt.Sprintf("--kube-api-qps=%d", unthrottled), fmt.Sprintf("--kube-api-burst=%d", unthrottled))
}

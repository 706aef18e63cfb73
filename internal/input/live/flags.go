package live

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/pflag"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // kubeconfigs with an auth-provider, as in kubectl
	"k8s.io/client-go/tools/clientcmd"
)

const defaultTimeout = 30 * time.Second

// Flags are kubectl's flags for choosing a cluster and logging in to it.
// They are bound by clientcmd, which is what cli-runtime wraps: that would
// link in the whole clientset and kustomize, and slow every offline run.
type Flags struct {
	kubeconfig string
	overrides  clientcmd.ConfigOverrides
}

// FlagSet returns the flags, less --namespace, which commands have anyway.
func (f *Flags) FlagSet() *pflag.FlagSet {
	set := pflag.NewFlagSet("cluster", pflag.ContinueOnError)
	set.StringVar(&f.kubeconfig, clientcmd.RecommendedConfigPathFlag, "", "kubeconfig `file` (default $KUBECONFIG, then ~/.kube/config)")
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ContextOverrideFlags.Namespace = clientcmd.FlagInfo{}
	names.AuthOverrideFlags.Username, names.AuthOverrideFlags.Password = clientcmd.FlagInfo{}, clientcmd.FlagInfo{}
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	names.CurrentContext.Description = "kubeconfig context to read"
	names.Timeout.Default, names.Timeout.Description = defaultTimeout.String(), "how long to wait for each request; 0 waits for ever"
	clientcmd.BindOverrideFlags(&f.overrides, set, names)
	return set
}

// Connect loads the kubeconfig. It sends nothing yet, and unlike kubectl it
// never falls back to localhost:8080.
func (f *Flags) Connect() (*Client, error) {
	timeout, err := clientcmd.ParseTimeout(f.overrides.Timeout)
	if err != nil || timeout < 0 {
		return nil, fmt.Errorf("--request-timeout %q is not a duration; write it like 30s", f.overrides.Timeout)
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules, rules.WarnIfAllMissing = f.kubeconfig, nil, false
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &f.overrides)
	config, err := loader.ClientConfig()
	if err != nil {
		return nil, configError(err)
	}
	namespace, _, err := loader.Namespace()
	if err != nil {
		return nil, configError(err)
	}
	config.Timeout = timeout // the in-cluster configuration ignores the override
	client, err := newClient(config, namespace)
	if err != nil {
		return nil, configError(err)
	}
	return client, nil
}

var (
	unparsed = regexp.MustCompile(`error loading config file (".*?"): (?:.*?(line \d+))?`)
	userinfo = regexp.MustCompile(`[^\s"/]+@`)
)

// configError drops the parts of clientcmd's errors that can quote credentials.
func configError(err error) error {
	if clientcmd.IsEmptyConfig(err) {
		return errors.New("no cluster is configured; set KUBECONFIG, or pass --kubeconfig or --context")
	}
	if m := unparsed.FindStringSubmatch(err.Error()); m != nil && !strings.Contains(err.Error(), "permission denied") {
		return fmt.Errorf("kubeconfig %s is not valid; check it with `kubectl config view`", strings.TrimSpace(m[1]+" "+m[2]))
	}
	return fmt.Errorf("kubeconfig: %s", userinfo.ReplaceAllString(err.Error(), "…@"))
}

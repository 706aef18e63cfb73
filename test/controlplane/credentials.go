package controlplane

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
)

const (
	certFile  = "server.crt"
	keyFile   = "server.key" // also signs service account tokens
	tokenFile = "tokens.csv"

	// Admin is the user behind Plane.Kubeconfig, the scheduler and the controllers.
	Admin = "admin"
)

// KubeconfigFor is the path of the kubeconfig of one of Options.Users.
func (p *Plane) KubeconfigFor(user string) string { return p.path("kubeconfig-" + user) }

// writeCredentials writes the server's certificate and token file and each
// user's kubeconfig, and connects the plane's own client.
func (p *Plane) writeCredentials(server string, users []string) error {
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		return err
	}
	var tokens strings.Builder
	for _, user := range append([]string{Admin}, users...) {
		token, group := rand.Text(), "users"
		if user == Admin {
			group = "system:masters"
		}
		fmt.Fprintf(&tokens, "%s,%s,%s,%s\n", token, user, user, group)
		err := clientcmd.WriteToFile(api.Config{
			CurrentContext: "test",
			Contexts:       map[string]*api.Context{"test": {Cluster: "test", AuthInfo: user}},
			Clusters:       map[string]*api.Cluster{"test": {Server: server, CertificateAuthorityData: certificate}},
			AuthInfos:      map[string]*api.AuthInfo{user: {Token: token}},
		}, p.KubeconfigFor(user))
		if err != nil {
			return err
		}
	}
	err = errors.Join(
		os.WriteFile(p.path(certFile), certificate, 0o600),
		os.WriteFile(p.path(keyFile), key, 0o600),
		os.WriteFile(p.path(tokenFile), []byte(tokens.String()), 0o600))
	if err != nil {
		return err
	}
	p.Kubeconfig = p.KubeconfigFor(Admin)
	if p.Config, err = clientcmd.BuildConfigFromFlags("", p.Kubeconfig); err != nil {
		return err
	}
	p.Config.QPS = -1 // no client-side rate limit
	p.Client, err = newClient(p.Config)
	return err
}

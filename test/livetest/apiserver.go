package livetest

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
)

// Token is the credential in the kubeconfigs made here. No output may hold it.
const Token = "planted-bearer-token"

// APIServer stands in for an API server where a real one cannot be made to
// misbehave or to be large. A path that mux has no handler for is an empty list.
func APIServer(t testing.TB, mux *http.ServeMux) (kubeconfig string) {
	mux.HandleFunc("/version", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"gitVersion": "v1.35.2-eks-1"}`) })
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"kind": "List"}`) })
	return Kubeconfig(t, Serve(t, mux), `{"token": "`+Token+`"}`)
}

// Serve starts a TLS server and returns its URL.
func Serve(t testing.TB, handler http.Handler) string {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0) // a client that gives up leaves handshakes unfinished
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.URL
}

// Kubeconfig writes a file for one server and user, in the namespace shop.
func Kubeconfig(t testing.TB, server, user string) string {
	path := filepath.Join(t.TempDir(), "kubeconfig")
	text := fmt.Sprintf(`{"current-context": "c", "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u", "namespace": "shop"}}],
"clusters": [{"name": "c", "cluster": {"server": %q, "insecure-skip-tls-verify": true}}], "users": [{"name": "u", "user": %s}]}`, server, user)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// List is a typed list, such as *corev1.PodList.
type List interface {
	runtime.Object
	metav1.ListInterface
}

// Pages serves a list of count items in protobuf, as many at a time as the
// request's limit allows. The continue token is the number of the next item.
func Pages(count int, page func(from, to int) List) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		from, _ := strconv.Atoi(r.FormValue("continue"))
		limit, _ := strconv.Atoi(r.FormValue("limit"))
		if limit == 0 {
			Refuse(w, http.StatusBadRequest, "")
			return
		}
		list := page(from, min(from+limit, count))
		if from+limit < count {
			list.SetContinue(strconv.Itoa(from + limit))
		}
		reply(w, http.StatusOK, list)
	}
}

// Refuse answers with a Status, which may offer a continue token. Its message echoes the credential.
func Refuse(w http.ResponseWriter, code int, token string) {
	reply(w, code, &metav1.Status{ListMeta: metav1.ListMeta{Continue: token}, Code: int32(code), Message: "not with " + Token})
}

func reply(w http.ResponseWriter, code int, body runtime.Object) {
	w.Header().Set("Content-Type", runtime.ContentTypeProtobuf)
	w.WriteHeader(code)
	_ = protobuf.NewSerializer(runtime.NewScheme(), runtime.NewScheme()).Encode(body, w) // the client may have gone
}

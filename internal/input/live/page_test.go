package live

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
)

func TestListFailsOnAPageThatIsNotTheNext(t *testing.T) {
	says := func(body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }
	}
	for name, c := range map[string]struct {
		trouble http.HandlerFunc
		want    error
	}{
		"a Status in JSON": {says(`{"kind": "Status", "status": "Failure", "code": 500}`), errNotList},
		"a Status in protobuf": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", runtime.ContentTypeProtobuf)
			_ = protobuf.NewSerializer(runtime.NewScheme(), runtime.NewScheme()).Encode(&metav1.Status{TypeMeta: metav1.TypeMeta{Kind: "Status"}}, w)
		}, errNotList},
		"the same token":   {says(`{"kind": "PodList", "metadata": {"continue": "500"}}`), errGoesRound},
		"an earlier token": {says(`{"kind": "PodList", "metadata": {"continue": "0"}}`), errGoesRound},
	} {
		t.Run(name, func(t *testing.T) {
			if _, _, err := read(t, troubled(t, 99, c.trouble)); err == nil || !strings.Contains(err.Error(), c.want.Error()) {
				t.Errorf("got %v, want %v", err, c.want)
			}
		})
	}
}

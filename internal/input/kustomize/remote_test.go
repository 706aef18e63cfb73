package kustomize

import "testing"

func TestIsRemote(t *testing.T) {
	for path, want := range map[string]bool{
		"https://example.test/a.yaml": true, "HTTP:/a": true, "ssh://git@example.test/a/b": true, "file:///a/b": true, "git::example.test/a": true,
		"git@example.test:a/b": true, "GitHub.com/a/b//c?ref=v1": true, "github.com:a/b": true,
		"../base": false, "base/github.com/a": false, "./user@host.yaml": false, "https.yaml": false,
	} {
		if got := isRemote(path); got != want {
			t.Errorf("%s: got %t", path, got)
		}
	}
}

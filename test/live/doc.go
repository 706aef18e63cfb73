// Package live holds the end-to-end tests of --live, top, snapshot and
// --prometheus. They start a real control plane and a real Prometheus on
// loopback, and skip without K8S_BIN or prometheus. Only the metrics API and the
// kubelets' status reports are played by the tests.
package live

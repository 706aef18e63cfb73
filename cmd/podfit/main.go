// Command podfit tells you what Kubernetes will do with your requests and limits, before it does it.
package main

import (
	"context"
	"os"

	"podfit/internal/cli"
)

func main() {
	os.Exit(cli.MainAs(context.Background(), os.Args[0], os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

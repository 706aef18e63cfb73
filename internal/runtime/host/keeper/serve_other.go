//go:build !linux

package keeper

import "errors"

// Serve is the keeper process.
func Serve() error { return errors.New("containers need Linux") }

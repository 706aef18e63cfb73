//go:build !linux

package cli

func useHugePages(int64) (allocated int64) { return 0 }

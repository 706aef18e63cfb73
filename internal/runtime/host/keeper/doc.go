// Package keeper runs OCI containers through runc or crun, so that nothing of
// them can outlast podfit.
//
// The keeper is a second podfit process, the first in new PID and mount
// namespaces. It makes every mount and starts every container, and exits when
// its pipe from podfit closes. Whichever of the two is killed, the kernel then
// ends the containers and drops the mounts. Bundles and Secrets are kept in a
// tmpfs that only the keeper sees, so they never reach a disk.
package keeper

// Command is the hidden subcommand that must call Serve.
const Command = "__keeper"

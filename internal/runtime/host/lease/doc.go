// Package lease tells the directories of a live run from those of a dead one.
// A run holds a kernel lock on each directory it makes, so the mark goes with
// the process however that ends, and needs no process IDs or state files.
package lease

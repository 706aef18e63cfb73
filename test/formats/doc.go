// Package formats tests podfit's output formats from outside: the HTML report in
// a real browser, the JSON against its published schemas, and markup in every format.
package formats

// Package version says which Thimble a program was built with.
package version

import "runtime/debug"

const modulePath = "github.com/thimble/thimble"

// String returns the module's version as the Go toolchain recorded it.
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == modulePath && module.Version != "" {
				return module.Version
			}
		}
	}
	return "(devel)"
}

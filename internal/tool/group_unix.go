//go:build unix

package tool

import "syscall"

// ownProcessGroup shields a server from Ctrl-C, so that its calls in flight can finish. It exits when its input closes.
func ownProcessGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

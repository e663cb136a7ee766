package sandbox

import (
	"fmt"
	"strings"
)

// seatbeltBase lets programs run and read. All that it leaves out is denied,
// Unix sockets, the keychain and opening apps included.
const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read user-preference-read file-read* pseudo-tty ipc-posix-sem)
(allow signal process-info* (target same-sandbox))
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-write-data file-ioctl (literal "/dev/null" "/dev/zero" "/dev/tty" "/dev/ptmx" "/dev/dtracehelper") (subpath "/dev/fd"))
(allow file-write* file-ioctl (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
`

// seatbeltNetwork adds IP, name lookup and certificate checks.
const seatbeltNetwork = `(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip))
(allow system-socket)
(allow mach-lookup (global-name "com.apple.trustd.agent" "com.apple.networkd" "com.apple.SystemConfiguration.configd" "com.apple.SystemConfiguration.DNSConfiguration"))
`

// seatbeltArgs returns the options of sandbox-exec. Paths go in as parameters,
// so none is ever read as profile text.
func seatbeltArgs(rules []rule, network bool) (args []string) {
	forms := map[access]string{
		pin:    `(deny file-write-unlink (literal (param "P")))`,
		write:  `(allow file-read-data file-write* (subpath (param "P"))) (deny file-write-unlink (literal (param "P")))`,
		lock:   `(deny file-write* (subpath (param "P")))`,
		hidden: `(deny file-read-data file-write* (subpath (param "P")))`,
	}
	profile := seatbeltBase
	if network {
		profile += seatbeltNetwork
	}
	for i, r := range rules {
		name := fmt.Sprint("P", i)
		args = append(args, "-D", name+"="+r.path)
		profile += strings.ReplaceAll(forms[r.access], "P", name) + "\n"
	}
	return append(args, "-p", profile)
}

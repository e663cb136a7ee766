package keeper

import (
	"os"
	"syscall"
	"testing"
)

// A late order for one job and the start of the next may come in a single read.
func TestDescriptorsWaitForTheirOwnMessage(t *testing.T) {
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		t.Fatal(err)
	}
	server, keeper := NewConn(os.NewFile(uintptr(fds[0]), "")), NewConn(os.NewFile(uintptr(fds[1]), ""))
	defer server.Close()
	defer keeper.Close()
	const notUTF8 = "/caf\xe9"
	if err := server.Send(Order{Stop: true}); err != nil {
		t.Fatal(err)
	}
	if err := server.Send(Order{Start: &Command{Dir: notUTF8}}, syscall.Stdout, syscall.Stderr); err != nil {
		t.Fatal(err)
	}

	var first, second Order
	if err := keeper.Receive(&first); err != nil || !first.Stop {
		t.Fatalf("first order: %+v, %v", first, err)
	}
	if err := keeper.Receive(&second); err != nil || second.Start == nil || second.Start.Dir != notUTF8 {
		t.Fatalf("second order: %+v, %v", second, err)
	}
	files := keeper.TakeFiles()
	defer CloseAll(files...)
	if len(files) != 2 {
		t.Errorf("got %d descriptors, want 2", len(files))
	}
}

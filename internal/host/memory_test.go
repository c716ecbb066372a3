package host_test

import (
	"runtime"
	"testing"

	"github.com/dqn/dqn/internal/host"
)

func TestMemoryIsCountedInBytes(t *testing.T) {
	const size = 64 << 20
	before, touched := host.ResidentBytes(), make([]byte, size)
	for i := 0; i < size; i += 1024 {
		touched[i] = 1
	}
	after := host.ResidentBytes()
	runtime.KeepAlive(touched)
	if gain := after - before; gain < size*9/10 || gain > 8*size { // the race detector keeps a shadow
		t.Errorf("touching %d bytes makes %d more resident", size, gain)
	}
	if available, limit := host.AvailableMemory(), host.MemoryLimit(); available < size || available > limit || after > limit {
		t.Errorf("%d bytes are resident and %d available, of %d", after, available, limit)
	}
}

//go:build libtorch

package host

import (
	"slices"
	"strings"
	"testing"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
	"github.com/NVIDIA/go-nvml/pkg/nvml/mock"
)

// driverWith returns a driver that starts with one status, and opens each card with another.
func driverWith(start nvml.Return, cards ...nvml.Return) *mock.Interface {
	card := &mock.Device{
		GetNameFunc:                  func() (string, nvml.Return) { return "H100", nvml.SUCCESS },
		GetCudaComputeCapabilityFunc: func() (int, int, nvml.Return) { return 9, 0, nvml.SUCCESS },
	}
	return &mock.Interface{
		InitFunc:                   func() nvml.Return { return start },
		ShutdownFunc:               func() nvml.Return { return nvml.SUCCESS },
		SystemGetDriverVersionFunc: func() (string, nvml.Return) { return "580.65", nvml.SUCCESS },
		DeviceGetCountFunc:         func() (int, nvml.Return) { return len(cards), nvml.SUCCESS },
		DeviceGetHandleByIndexFunc: func(i int) (nvml.Device, nvml.Return) { return card, cards[i] },
	}
}

func TestOnlyCardsThatMayBeOpenedAreInstalled(t *testing.T) {
	driver := driverWith(nvml.SUCCESS, nvml.SUCCESS, nvml.ERROR_NO_PERMISSION, nvml.SUCCESS)
	h100 := GPU{Name: "H100", Driver: "580.65", Capability: "9.0"}
	got, err := installedGPUs(driver)
	if !slices.Equal(got, []GPU{h100, h100}) || err != nil || len(driver.ShutdownCalls()) != 1 {
		t.Errorf("got %v and %v, with %d shutdowns", got, err, len(driver.ShutdownCalls()))
	}
}

// The first is the real binding on a machine without NVIDIA's library, such as WSL with other graphics.
func TestAMachineWithoutTheDriverHasNoGPUs(t *testing.T) {
	for _, driver := range []nvml.Interface{nvml.New(nvml.WithLibraryPath(t.TempDir() + "/none.so")), driverWith(nvml.ERROR_DRIVER_NOT_LOADED)} {
		if got, err := installedGPUs(driver); got != nil || err != nil {
			t.Errorf("got %v and %v", got, err)
		}
	}
}

func TestAFailureIsNotTakenForNoGPU(t *testing.T) {
	if _, err := installedGPUs(driverWith(nvml.ERROR_LIB_RM_VERSION_MISMATCH)); err == nil || !strings.Contains(err.Error(), "MISMATCH") {
		t.Errorf("a driver that fails gives %v", err)
	}
	got, err := installedGPUs(driverWith(nvml.SUCCESS, nvml.ERROR_GPU_IS_LOST))
	if err != nil || len(got) != 1 || !strings.Contains(got[0].Name, "GPU_IS_LOST") {
		t.Errorf("a card that fails gives %v and %v", got, err)
	}
}

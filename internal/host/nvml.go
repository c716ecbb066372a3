//go:build libtorch

package host

import (
	"fmt"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
)

// InstalledGPUs returns the cards that NVIDIA's driver lets this process open, whatever CUDA_VISIBLE_DEVICES
// says. The driver's library is loaded only for the call. Without a driver there are no cards, and no error.
func InstalledGPUs() ([]GPU, error) { return installedGPUs(nvml.New()) }

func installedGPUs(driver nvml.Interface) ([]GPU, error) {
	switch status := driver.Init(); status {
	case nvml.SUCCESS:
		defer func() { _ = driver.Shutdown() }()
	case nvml.ERROR_LIBRARY_NOT_FOUND, nvml.ERROR_DRIVER_NOT_LOADED, nvml.ERROR_GPU_NOT_FOUND, nvml.ERROR_NO_PERMISSION:
		return nil, nil
	default:
		return nil, fmt.Errorf("NVIDIA's driver does not start: %s", status.Error())
	}
	count, status := driver.DeviceGetCount()
	if status != nvml.SUCCESS {
		return nil, fmt.Errorf("NVIDIA's driver cannot count its GPUs: %s", status.Error())
	}
	version, _ := driver.SystemGetDriverVersion() // this, the name and the capability are only shown
	var cards []GPU
	for index := range count {
		device, status := driver.DeviceGetHandleByIndex(index)
		if status == nvml.ERROR_NO_PERMISSION { // a scheduler has kept it for another job
			continue
		}
		card := GPU{Name: "a card that fails: " + status.Error(), Driver: version}
		if status == nvml.SUCCESS {
			card.Name, _ = device.GetName()
			major, minor, _ := device.GetCudaComputeCapability()
			card.Capability = fmt.Sprintf("%d.%d", major, minor)
		}
		cards = append(cards, card)
	}
	return cards, nil
}

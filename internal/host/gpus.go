package host

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// VisibleDevices is the environment variable that lists the GPUs which a process may use.
const VisibleDevices = "CUDA_VISIBLE_DEVICES"

// GPU describes a card, as NVIDIA's driver reports it.
type GPU struct {
	Name       string
	Driver     string // the driver's version
	Capability string // the compute capability, such as "9.0"
}

// UsableGPUs returns the GPUs that this process may use, as CUDA_VISIBLE_DEVICES names them. It does not start
// CUDA. A machine without NVIDIA's driver has none, but a driver that fails is an error, and so is a
// CUDA_VISIBLE_DEVICES that asks for a card which the machine lacks: the user expects a GPU there.
func UsableGPUs() ([]string, error) { return usableGPUs(InstalledGPUs) }

func usableGPUs(installed func() ([]GPU, error)) ([]string, error) {
	list, listed := os.LookupEnv(VisibleDevices)
	if slurmGrantedNoGPU() || listed && slices.Contains([]string{"", "-1", "NoDevFiles"}, list) {
		return nil, nil
	}
	cards, err := installed()
	if err != nil || len(cards) == 0 {
		return nil, err
	}
	var names []string
	if !listed {
		for index := range cards {
			names = append(names, strconv.Itoa(index))
		}
		return names, nil
	}
	// As in CUDA itself, the list ends at the first entry that is invalid or repeated.
	for name := range strings.SplitSeq(list, ",") {
		name = strings.TrimSpace(name)
		index, err := strconv.Atoi(name)
		isIndex := err == nil && index >= 0 && index < len(cards)
		isUUID := strings.HasPrefix(name, "GPU-") || strings.HasPrefix(name, "MIG-")
		if !isIndex && !isUUID || slices.Contains(names, name) {
			break
		}
		names = append(names, name)
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("%s=%s starts with none of this machine's GPUs, which are numbered 0 to %d", VisibleDevices, list, len(cards)-1)
	}
	return names, nil
}

// SlurmWithholdsGPUs reports whether this node has a GPU, but this process is in a job that was granted none.
func SlurmWithholdsGPUs() bool {
	if !slurmGrantedNoGPU() {
		return false
	}
	cards, _ := InstalledGPUs() // a driver that fails is no concern of a job without GPUs
	return len(cards) > 0
}

// slurmGrantedNoGPU relies on Slurm setting the variable in every job that it grants a GPU. Unless a cluster
// confines its jobs, the others can open the node's GPUs too.
func slurmGrantedNoGPU() bool {
	_, listed := os.LookupEnv(VisibleDevices)
	return !listed && os.Getenv("SLURM_JOB_ID") != ""
}

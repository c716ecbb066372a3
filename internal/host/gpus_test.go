package host

import (
	"errors"
	"os"
	"strings"
	"testing"
)

func cards(n int) func() ([]GPU, error) {
	return func() ([]GPU, error) { return make([]GPU, n), nil }
}

func brokenDriver() ([]GPU, error) { return nil, errors.New("version mismatch") }

func TestUsableGPUs(t *testing.T) {
	const unset = "unset"
	for _, c := range []struct {
		installed func() ([]GPU, error)
		list, job string
		want, err string
	}{
		{installed: cards(2), list: unset, want: "0 1"},
		{installed: cards(0), list: unset},
		{installed: cards(0), list: "GPU-ab"},
		{installed: cards(4), list: ""},
		{installed: cards(4), list: "-1"},
		{installed: cards(4), list: "NoDevFiles"},
		{installed: cards(4), list: "3, 1", want: "3 1"},
		{installed: cards(4), list: "0,9,1", want: "0"},
		{installed: cards(4), list: "1,1", want: "1"},
		{installed: cards(4), list: "GPU-ab,MIG-cd", want: "GPU-ab MIG-cd"},
		{installed: cards(4), list: "4", err: "numbered 0 to 3"},
		{installed: cards(4), list: unset, job: "7"},
		{installed: cards(4), list: "2", job: "7", want: "2"},
		{installed: brokenDriver, list: unset, err: "version mismatch"},
		{installed: brokenDriver, list: ""},
		{installed: brokenDriver, list: unset, job: "7"},
	} {
		t.Setenv("SLURM_JOB_ID", c.job)
		t.Setenv(VisibleDevices, c.list)
		if c.list == unset {
			if err := os.Unsetenv(VisibleDevices); err != nil {
				t.Fatal(err)
			}
		}
		names, err := usableGPUs(c.installed)
		if strings.Join(names, " ") != c.want || (err != nil) != (c.err != "") || err != nil && !strings.Contains(err.Error(), c.err) {
			t.Errorf("%+v: got %q and %v", c, names, err)
		}
	}
}

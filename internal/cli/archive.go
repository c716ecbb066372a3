package cli

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize/english"

	"github.com/dqn/dqn/internal/sweep/archive"
	"github.com/dqn/dqn/setting"
)

func archiveCommand(ctx context.Context, c *call) error {
	set := c.flags()
	out := set.String("out", "", "write the archive to this `FILE`, whose name ends in .zip or .tar.gz")
	anonymous := set.Bool("anonymous", false, "leave out every user, host and absolute path")
	hidden := set.StringSlice("hide", nil, "with --anonymous, also hide these `WORDS`, such as the name of a lab or of another machine")
	if err := c.parse(set); err != nil {
		return err
	}
	switch {
	case *out == "":
		return setting.Errorf("archive needs --out FILE, such as --out study.zip")
	case *hidden != nil && !*anonymous:
		return setting.Errorf("--hide needs --anonymous")
	}
	if err := checkOutputs(*out); err != nil {
		return err
	}
	options := archive.Options{Program: c.program, Anonymous: *anonymous, Warn: c.console.Warn}
	if *anonymous {
		options.Hidden = append(archive.LocalNames(), *hidden...)
	}
	runs, err := archive.Write(ctx, set.Arg(0), *out, options)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(c.stdout, "%s holds %s; its README.md says how to repeat them\n", *out, english.Plural(runs, "run", ""))
	return err
}

package cli

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/dqn/dqn/internal/sweep/archive"
	"github.com/dqn/dqn/setting"
)

type archiveOptions struct {
	out       string
	anonymous bool
	hidden    []string
}

func (c *call) archiveCommand() *cobra.Command {
	var o archiveOptions
	cmd := &cobra.Command{
		Use:   "archive DIR",
		Short: "pack runs for a paper's supplement, anonymously if need be",
		Args:  c.operands,
		RunE:  func(cmd *cobra.Command, args []string) error { return c.archive(cmd.Context(), args[0], o) },
	}
	set := flagsOf(cmd)
	set.StringVar(&o.out, "out", "", "write the archive to this `FILE`, whose name ends in .zip or .tar.gz")
	set.BoolVar(&o.anonymous, "anonymous", false, "leave out every user, host and absolute path")
	set.StringSliceVar(&o.hidden, "hide", nil, "with --anonymous, also hide these `WORDS`, such as the name of a lab or of another machine")
	return cmd
}

func (c *call) archive(ctx context.Context, dir string, o archiveOptions) error {
	switch {
	case o.out == "":
		return setting.Errorf("archive needs --out FILE, such as --out study.zip")
	case o.hidden != nil && !o.anonymous:
		return setting.Errorf("--hide needs --anonymous")
	}
	if err := checkOutputs(o.out); err != nil {
		return err
	}
	options := archive.Options{Program: c.program, Anonymous: o.anonymous, Warn: c.console.Warn}
	if o.anonymous {
		options.Hidden = append(archive.LocalNames(), o.hidden...)
	}
	runs, err := archive.Write(ctx, dir, o.out, options)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(c.stdout, "%s holds %s; its README.md says how to repeat them\n", o.out, english.Plural(runs, "run", ""))
	return err
}

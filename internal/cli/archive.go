package cli

import (
	"context"
	"fmt"
	"os"
	"os/user"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/dqn/dqn/internal/agents"
	"github.com/dqn/dqn/internal/sweep/archive"
	"github.com/dqn/dqn/setting"
)

type archiveOptions struct {
	out                    string
	anonymous, keepSecrets bool
	hidden, kept           []string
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
	set.BoolVar(&o.anonymous, "anonymous", false, "replace every text that is not dqn's own, and leave out times and revisions")
	set.StringSliceVar(&o.hidden, "hide", nil, "with --anonymous, replace any name that holds these `WORDS`, even if they are dqn's own")
	set.StringArrayVar(&o.kept, "keep", nil, "leave these `TEXTS` as they are, such as the names of variants; may be repeated")
	set.BoolVar(&o.keepSecrets, "keep-secrets", false, "replace nothing, not even command lines, errors and environments' arguments")
	return cmd
}

func (c *call) archive(ctx context.Context, dir string, o archiveOptions) error {
	switch {
	case o.out == "":
		return setting.Errorf("archive needs --out FILE, such as --out study.zip")
	case o.hidden != nil && !o.anonymous:
		return setting.Errorf("--hide needs --anonymous")
	case o.keepSecrets && (o.anonymous || o.kept != nil):
		return setting.Errorf("--keep-secrets keeps everything, so it does not go with --anonymous or --keep")
	}
	if err := checkOutputs(o.out); err != nil {
		return err
	}
	options := archive.Options{
		Anonymous: o.anonymous, Keep: o.kept, KeepSecrets: o.keepSecrets,
		Program: c.program, Builtin: agents.Builtin(), Lookup: c.catalog.Lookup, Note: c.console.Note, Warn: c.console.Warn,
	}
	if o.anonymous {
		options.Hidden = append(localNames(), o.hidden...)
	}
	runs, err := archive.Write(ctx, dir, o.out, options)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(c.stdout, "%s holds %s; its README.md says how to repeat them\n", o.out, english.Plural(runs, "run", ""))
	return err
}

// localNames returns the names of this process's user and of its host.
func localNames() []string {
	host, _ := os.Hostname() // an unknown name cannot leak
	short, _, _ := strings.Cut(host, ".")
	names := []string{host, short, os.Getenv("USER"), os.Getenv("LOGNAME"), os.Getenv("SUDO_USER")}
	if me, err := user.Current(); err == nil {
		names = append(names, me.Username, me.Name)
	}
	return names
}

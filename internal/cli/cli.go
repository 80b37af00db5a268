// Package cli is the command line: flags, wiring, and what is printed.
// Data goes to standard output, progress and messages to standard error.
package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"winnow/internal/display"
	"winnow/internal/local"
)

// version is set by the linker in a release.
var version string

// The exit statuses.
const (
	exitUnfinished     = 1
	exitUsage          = 2
	exitTooManyRejects = 3
)

// exitError is an error with an exit status other than exitUnfinished.
type exitError struct {
	error
	status int
}

func (e exitError) Unwrap() error { return e.error }

// usage marks an error as the user's to mend: in a flag, the config or the input.
func usage(err error) error {
	if err == nil {
		return nil
	}
	return exitError{err, exitUsage}
}

func usagef(format string, args ...any) error { return usage(fmt.Errorf(format, args...)) }

// Winnow is the main function of the program with every command.
func Winnow() { run((*invocation).winnowCommand) }

// Worker is the main function of the program that is `winnow worker` alone.
func Worker() { run((*invocation).workerCommand) }

// Enqueue is the main function of the program that is `winnow enqueue` alone.
func Enqueue() { run((*invocation).enqueueCommand) }

func run(command func(*invocation) *cobra.Command) {
	local.MaybeSupervise()
	a := &invocation{stdin: os.Stdin, stdout: os.Stdout, console: display.NewConsole(os.Stderr)}
	os.Exit(a.execute(command(a), os.Args[1:]))
}

func (a *invocation) execute(root *cobra.Command, args []string) int {
	release := a.watchSignals()
	defer release()

	// Any error before a command has begun is one of usage.
	begun := false
	root.PersistentPreRunE = func(*cobra.Command, []string) error {
		begun = true
		return usage(a.applyCommonFlags())
	}
	root.Version = programVersion()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetArgs(args)
	root.SetOut(a.stdout)
	root.SetErr(a.console)
	a.addCommonFlags(root)

	failed, err := root.ExecuteC()
	a.console.Show("")
	a.close()
	if err == nil {
		return 0
	}
	a.sayf("%s: %s", root.Name(), a.redactor().String(err.Error()))
	if !begun {
		a.sayf("Usage: %s\nSee `%s --help`.", failed.UseLine(), failed.CommandPath())
		return exitUsage
	}
	if exit, ok := errors.AsType[exitError](err); ok {
		return exit.status
	}
	return exitUnfinished
}

func programVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(version, info.Main.Version)
	}
	return version
}

func (a *invocation) winnowCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "winnow",
		Short: "Turn documents into records that fit a JSON Schema, using language models",
		Example: `  winnow init
  winnow run products products.jsonl > records.jsonl
  winnow sql "SELECT id, reason, error FROM rejects"`,
	}
	cobra.EnableCommandSorting = false
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	group("Set up:", a.initCommand(), a.checkCommand(), a.upCommand())
	group("Work:", a.runCommand(), a.enqueueCommand(), a.workerCommand())
	group("Read what happened:", a.statusCommand(), a.rejectsCommand(), a.showCommand(), a.reviewCommand(),
		a.exportCommand(), a.costCommand(), a.sqlCommand(), a.evalCommand(), a.diagnoseCommand())
	group("Act on a batch:", a.replayCommand(), a.correctCommand(), a.answerCommand(),
		a.pauseCommand(), a.resumeCommand(), a.cancelCommand(), a.pruneCommand(), a.cacheCommand())
	group("Test:", a.simulateCommand())
	return root
}

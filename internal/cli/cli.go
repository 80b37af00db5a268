// Package cli is the command line. It turns flags into calls of package app, and their results into text.
// Data goes to standard output, progress and messages to standard error.
package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"winnow/internal/app"
	"winnow/internal/display"
	"winnow/internal/local"
)

// The exit statuses.
const (
	exitUnfinished    = 1
	exitUsage         = 2
	exitBelowStandard = 3
)

// belowStandardError ends a run whose reject rate is above the user's limit, or a certification that misses its target.
type belowStandardError struct{ error }

// Winnow is the main function of the program with every command.
func Winnow() { run((*invocation).winnowCommand) }

// Worker is the main function of the program that is `winnow worker` alone.
func Worker() {
	run(func(inv *invocation) *cobra.Command { return inv.announcing(inv.workerCommand()) })
}

// Enqueue is the main function of the program that is `winnow enqueue` alone.
func Enqueue() { run((*invocation).enqueueCommand) }

func run(command func(*invocation) *cobra.Command) {
	local.MaybeSupervise()
	inv := &invocation{settings: app.DefaultSettings(), stdin: os.Stdin, stdout: os.Stdout, console: display.NewConsole(os.Stderr)}
	os.Exit(inv.execute(command(inv), os.Args[1:]))
}

func (inv *invocation) execute(root *cobra.Command, args []string) int {
	release := inv.watchSignals()
	defer release()

	// Any error before a command has begun is one of usage.
	begun := false
	root.PersistentPreRunE = func(*cobra.Command, []string) error {
		begun = true
		return inv.openProject()
	}
	root.Version = programVersion()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetArgs(args)
	root.SetOut(inv.stdout)
	root.SetErr(inv.console)
	inv.addCommonFlags(root)

	failed, err := root.ExecuteC()
	inv.console.Show("")
	if inv.project != nil {
		inv.project.Close()
	}
	if err == nil {
		return 0
	}
	message := err.Error()
	if inv.project != nil {
		message = inv.project.Redact(message)
	}
	inv.sayf("%s: %s", root.Name(), message)
	switch {
	case !begun:
		inv.sayf("Usage: %s\nSee `%s --help`.", failed.UseLine(), failed.CommandPath())
		return exitUsage
	case errors.As(err, new(app.InputError)):
		return exitUsage
	case errors.As(err, new(belowStandardError)):
		return exitBelowStandard
	default:
		return exitUnfinished
	}
}

func (inv *invocation) winnowCommand() *cobra.Command {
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
	group("Set up:", inv.initCommand(), inv.checkCommand(), inv.upCommand())
	changes := inv.announcing
	group("Work:", changes(inv.runCommand()), inv.enqueueCommand(), changes(inv.workerCommand()), inv.announceCommand())
	group("Read what happened:", inv.statusCommand(), inv.rejectsCommand(), inv.showCommand(), changes(inv.reviewCommand()),
		inv.exportCommand(), inv.costCommand(), inv.sqlCommand(), inv.evalCommand(),
		changes(inv.calibrateCommand()), changes(inv.certifyCommand()), inv.diagnoseCommand())
	group("Act on a batch:", changes(inv.replayCommand()), changes(inv.correctCommand()), changes(inv.answerCommand()), changes(inv.judgeCommand()),
		changes(inv.pauseCommand()), changes(inv.resumeCommand()), changes(inv.cancelCommand()), inv.pruneCommand(), inv.cacheCommand())
	group("Test:", inv.simulateCommand())
	root.AddCommand(versionCommand())
	return root
}

package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/shopspring/decimal"
	"github.com/spf13/cobra"

	"winnow/internal/config"
	"winnow/internal/cost"
	"winnow/internal/display"
	"winnow/internal/extract"
	"winnow/internal/llm"
	"winnow/internal/local"
	"winnow/internal/worker"
)

// taskCheck is what `winnow check` finds of one task.
type taskCheck struct {
	Task     string   `json:"task"`
	Version  string   `json:"task_version"`
	Warnings []string `json:"warnings"`
	// One document costs at most MaxCost, plus MaxCostPerKB for each 1,000 bytes of it.
	MaxCalls     int        `json:"max_calls"`
	MaxCost      cost.Money `json:"max_cost_usd"`
	MaxCostPerKB cost.Money `json:"max_cost_usd_per_kb"`
	// MaxCostPerImage is added for each image, if a model of the task sees them.
	MaxCostPerImage cost.Money `json:"max_cost_usd_per_image,omitzero"`
	// With answers that are lost, it takes up to MaxSends before it waits for a person. Each further one costs at most MaxCostPerSend, and its text.
	MaxSends       int        `json:"max_sends"`
	MaxCostPerSend cost.Money `json:"max_cost_usd_per_send"`
	// PerPart says that those figures are for each part of a document that is split.
	PerPart bool         `json:"per_part,omitempty"`
	Models  []modelCheck `json:"models,omitempty"`
}

type modelCheck struct {
	Model     string `json:"model"`
	Mode      string `json:"output_mode,omitempty"`
	LatencyMS int64  `json:"latency_ms"`
	Trouble   string `json:"error,omitempty"`
}

func (a *invocation) checkCommand() *cobra.Command {
	var offline, asJSON bool
	command := &cobra.Command{
		Use:   "check [TASK]",
		Short: "Check the config and the endpoints, and print the most that one document can cost",
		Long: `Check the config and the endpoints, and print the most that one document can cost.
Each model of each task gets one small call, which is booked in the ledger.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return a.check(optional(args), offline, asJSON) },
	}
	command.Flags().BoolVar(&offline, "offline", false, "check the config only, and call no model")
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

func (a *invocation) check(name string, offline, asJSON bool) error {
	tasks, err := a.tasksToCheck(name)
	if err != nil {
		return err
	}
	missingKeys := a.requireKeys(tasks...)
	online := !offline && missingKeys == nil
	if online {
		if err := a.connect(local.Need{Postgres: true}); err != nil {
			return err
		}
	}

	var (
		checks  []taskCheck
		trouble error
	)
	for _, task := range tasks {
		if online {
			if task, err = a.equip(task); err != nil {
				return err
			}
		}
		c := checkTask(a.config, task)
		if online {
			if c.Models, err = a.probeModels(task); err != nil {
				return err
			}
		}
		if slices.ContainsFunc(c.Models, func(m modelCheck) bool { return m.Trouble != "" }) {
			trouble = errors.New("the config is valid, but not every model answered")
		}
		if checks = append(checks, c); !asJSON {
			c.write(a.stdout)
		}
	}
	if asJSON {
		trouble = errors.Join(trouble, a.printJSON(checks))
	}
	if offline {
		return trouble
	}
	return errors.Join(missingKeys, trouble)
}

func (a *invocation) tasksToCheck(name string) ([]config.Task, error) {
	if name != "" {
		task, err := a.loadTask(name)
		return []config.Task{task}, err
	}
	if err := a.loadConfig(); err != nil {
		return nil, err
	}
	return slices.SortedFunc(maps.Values(a.config.Tasks), func(a, b config.Task) int { return strings.Compare(a.Name, b.Name) }), nil
}

// equip does for a task what a worker does as it starts.
func (a *invocation) equip(task config.Task) (config.Task, error) {
	if cache := task.Policy.Cache; cache != nil && cache.Semantic != nil {
		if err := a.ledger.PrepareSemanticCache(a.stop); err != nil {
			return task, err
		}
	}
	return worker.DescribeTools(a.stop, a.config, task)
}

func (a *invocation) probeModels(task config.Task) ([]modelCheck, error) {
	var checks []modelCheck
	for _, name := range modelsOf([]config.Task{task}) {
		a.console.Show("calling " + name)
		probe, err := worker.ProbeModel(a.stop, a.ledger, a.config, task, name)
		a.console.Show("")
		if err != nil {
			return nil, err
		}
		checks = append(checks, modelCheck{name, string(probe.Mode), probe.Latency.Milliseconds(), probe.Trouble})
	}
	return checks, nil
}

func checkTask(cfg *config.Config, task config.Task) taskCheck {
	c := taskCheck{Task: task.Name, Version: task.Version.ID, Warnings: append([]string{}, task.Version.Warnings()...)}
	var fixed, perKB, perImage []cost.Money
	for _, bound := range extract.WorstCase(task.Task, "") {
		price := cfg.Models[bound.Model].Price
		fixed = append(fixed, cost.Money{NullDecimal: price.Ceiling(bound.Input, bound.Output)})
		perKB = append(perKB, cost.Money{NullDecimal: price.Ceiling(1000, 0)}) // a token is at least a byte
		if cfg.Models[bound.Model].Limits.SeesImages {
			perImage = append(perImage, cost.Money{NullDecimal: price.Ceiling(llm.MostImageTokens, 0)})
		}
	}
	c.MaxCalls = len(task.Policy.Models) * (task.Policy.MaxRetries + 1)
	if limit := task.Policy.Limits.Calls; limit < c.MaxCalls || task.Version.HasTools() {
		c.MaxCalls = limit
	}
	c.PerPart = task.Version.ForParts != nil
	c.MaxCost, c.MaxCostPerKB = sumOfLargest(fixed, c.MaxCalls), sumOfLargest(perKB, c.MaxCalls)
	if perImage != nil {
		c.MaxCostPerImage = sumOfLargest(perImage, min(c.MaxCalls, len(perImage)))
	}
	c.MaxSends, c.MaxCostPerSend = task.Policy.Limits.Calls, sumOfLargest(fixed, 1)
	return c
}

func sumOfLargest(amounts []cost.Money, n int) cost.Money {
	if slices.ContainsFunc(amounts, func(m cost.Money) bool { return !m.Valid }) {
		return cost.Money{}
	}
	slices.SortFunc(amounts, func(a, b cost.Money) int { return b.Decimal.Cmp(a.Decimal) })
	sum := cost.Dollars(decimal.Zero)
	for _, amount := range amounts[:n] {
		sum = sum.Add(amount)
	}
	return sum
}

func (c taskCheck) write(w io.Writer) {
	line := func(format string, args ...any) { fmt.Fprintln(w, display.Line(fmt.Sprintf(format, args...))) }
	line("%s: ok (version %s)", c.Task, c.Version)
	for _, warning := range c.Warnings {
		line("  warning: %s", warning)
	}
	if c.MaxCost.Valid {
		line("  one document costs at most %s, plus %s for each KB of its text (%s, each reply at its cap)",
			c.MaxCost, c.MaxCostPerKB, display.Count(c.MaxCalls, "call"))
	} else {
		line("  one document takes at most %s; the cost is unknown, since a model has no price", display.Count(c.MaxCalls, "call"))
	}
	if c.MaxCostPerImage.Valid {
		line("  each of its images adds at most %s", c.MaxCostPerImage)
	}
	if more := c.MaxSends - c.MaxCalls; more > 0 && c.MaxCostPerSend.Valid {
		line("  lost answers can add %s, each for at most %s and the document, before it waits for a person",
			display.Count(more, "call"), c.MaxCostPerSend)
	}
	if c.PerPart {
		line("  a document that is split can take that much for each part, and once more to settle what they dispute")
	}
	for _, m := range c.Models {
		switch {
		case m.Trouble != "":
			line("  %s: FAILED: %s", m.Model, m.Trouble)
		case m.Mode == "":
			line("  %s: answered in %d ms", m.Model, m.LatencyMS)
		default:
			line("  %s: answered in %d ms, with output mode %s", m.Model, m.LatencyMS, m.Mode)
		}
	}
}

package cli

import (
	"errors"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"winnow/internal/app"
	"winnow/internal/display"
)

// keyJudge shows values at a terminal, and takes one key for each.
type keyJudge struct {
	*invocation
	judgeFlags
	batch   app.BatchSummary
	judging *app.Judging
	// judged lists this session's verdicts, for undoing them.
	judged []app.ValueRef
}

func (inv *invocation) judgeByKey(batch app.BatchSummary, f judgeFlags) error {
	k := &keyJudge{invocation: inv, judgeFlags: f, batch: batch, judging: inv.project.NewJudging(batch)}
	for {
		value, sample, err := k.judging.Next(inv.stop, f.held)
		if err != nil {
			return err
		}
		if value != nil {
			k.show(value, sample)
		} else {
			inv.sayf("\n%s", nothingToJudge)
		}
		switch err := k.ask(value); {
		case errors.Is(err, io.EOF):
			inv.sayf("Stored %s.", display.Count(len(k.judged), "verdict"))
			inv.sayStanding(batch, sample)
			return nil
		case errors.As(err, new(app.InputError)):
			inv.sayf("%s", display.Line(err.Error()))
		case err != nil:
			return err
		}
	}
}

func (k *keyJudge) show(v *app.ValueToJudge, sample *app.Sample) {
	heading := "Held value"
	if v.IsDrawn {
		heading = "Drawn value"
	}
	k.sayf("\n%s of %s (%s)\n", heading, display.Line(v.ID), sample.Standing())
	k.quote(v.Excerpt)
	if v.Evidence.IsMisplaced {
		k.sayf("  The value was not found with the rest of its item.")
	}
	if v.IsElsewhereToo {
		k.sayf("  The document has this value in other places too.")
	}
	if len(v.Story.Images) > 0 {
		k.sayf("  The document has images, which `winnow review` shows.")
	}
	k.sayf("\n  %s = %s", display.Line(v.Path), display.Line(string(v.Value)))
	if v.Description != "" {
		k.sayf("  The field: %s", display.Line(v.Description))
	}
	if v.Item != nil {
		k.sayf("  In the item: %s", display.Line(string(v.Item)))
	}
}

// quote marks each line of a document, so that it cannot be mistaken for Winnow's own.
func (k *keyJudge) quote(text string) {
	k.sayf("  | %s", strings.ReplaceAll(display.Block(text), "\n", "\n  | "))
}

// ask acts on keys until one changes what is to be shown. v is nil if no value waits. It returns io.EOF to end.
func (k *keyJudge) ask(v *app.ValueToJudge) error {
	if v == nil && len(k.judged) == 0 {
		return io.EOF
	}
	const ctrlC, ctrlD = "\x03", "\x04"
	for {
		switch key, err := k.readKey(k.keys(v)); {
		case err != nil:
			return err
		case key == "q" || key == ctrlC || key == ctrlD:
			return io.EOF
		case key == "u" && len(k.judged) > 0:
			last := k.judged[len(k.judged)-1]
			k.judged = k.judged[:len(k.judged)-1]
			return k.judging.Undo(k.stop, last, k.by)
		case v == nil:
		case key == "y" || key == "n":
			return k.judge(v, key == "y")
		case key == "s" && !v.IsDrawn:
			k.judging.Skip(v.ValueRef)
			return nil
		case key == "d":
			k.quote(v.ExcerptOf(len(v.Story.Document)))
		}
	}
}

func (k *keyJudge) judge(v *app.ValueToJudge, right bool) error {
	_, err := k.project.JudgeValue(k.stop, k.batch, app.ValueVerdict{ValueRef: v.ValueRef, Right: right, By: k.by, Seen: v.Stamp})
	if err == nil {
		k.judged = append(k.judged, v.ValueRef)
		k.sayf("  %s", map[bool]string{true: "Right.", false: "Wrong."}[right])
	}
	return err
}

func (k *keyJudge) keys(v *app.ValueToJudge) string {
	var keys []string
	if v != nil {
		keys = append(keys, "y right", "n wrong", "d whole document")
	}
	if v != nil && !v.IsDrawn {
		keys = append(keys, "s skip")
	}
	if len(k.judged) > 0 {
		keys = append(keys, "u undo")
	}
	return "[" + strings.Join(append(keys, "q quit"), ", ") + "]"
}

// readKey returns all that arrives at once, so that pasted text or an arrow key matches no command.
func (inv *invocation) readKey(prompt string) (_ string, err error) {
	terminal := int(os.Stdin.Fd())
	before, err := term.MakeRaw(terminal)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, term.Restore(terminal, before)) }()
	inv.console.Show(prompt)
	defer inv.console.Show("")
	return interruptible(inv.stop, func() (string, error) {
		typed := make([]byte, 4096)
		n, err := inv.stdin.Read(typed)
		return strings.ToLower(string(typed[:n])), err
	})
}

package cli

import (
	"context"
	"errors"
	"io"
	"strings"

	"winnow/internal/app"
	"winnow/internal/display"
)

// keyJudge shows values at a terminal, and takes one key for each.
type keyJudge struct {
	*invocation
	judgeFlags
	batch   app.BatchSummary
	judging app.Judging
	// stored counts this command's verdicts, less those that it has undone.
	stored int
}

// turn is what a judge is asked next.
type turn struct {
	app.ValueQueues
	app.Handout
	queue app.Queue
	// value is nil if none is free.
	value *app.ValueToJudge
}

func (inv *invocation) judgeByKey(batch app.BatchSummary, f judgeFlags) error {
	k := &keyJudge{invocation: inv, judgeFlags: f, batch: batch, judging: inv.project.NewJudging(batch, f.by)}
	for {
		t, err := k.next()
		if err != nil {
			return err
		}
		k.show(t)
		switch err := k.ask(t); {
		case errors.As(err, new(app.InputError)):
			inv.sayf("%s", display.Line(err.Error()))
		case err != nil:
			return k.end(t, err)
		}
	}
}

func (k *keyJudge) next() (t turn, err error) {
	if t.ValueQueues, err = k.judging.Queues(k.stop); err != nil {
		return t, err
	}
	if t.queue, err = k.judging.QueueAfter(k.queue(), t.Sample); err != nil {
		return t, err
	}
	t.value, t.Handout, err = k.judging.Next(k.stop, t.ValueQueues, t.queue)
	return t, err
}

// end gives up the lease. why is io.EOF if the judge has chosen to stop.
func (k *keyJudge) end(t turn, why error) error {
	if errors.Is(why, io.EOF) {
		why = nil
		k.sayf("Stored %s.", display.Count(k.stored, "verdict"))
		k.sayStanding(k.batch, t.Sample)
	}
	if t.value == nil {
		return why
	}
	return errors.Join(why, k.project.EndLease(context.WithoutCancel(k.stop), k.batch, k.by, t.value.ID))
}

func (k *keyJudge) show(t turn) {
	switch v := t.value; {
	case v != nil:
		k.showValue(t, v)
	case len(t.Others) > 0:
		k.sayf("\nWhat is left is with %s. It is handed out again if they leave it for five minutes.", display.Line(strings.Join(t.Others, ", ")))
	case t.Skipped > 0:
		k.sayf("\nYou have skipped all that is left: %s.", display.Count(t.Skipped, "value"))
	case t.queue == app.WrongQueue:
		k.sayf("\nNo value waits for a correction.")
	default:
		k.sayf("\n%s", nothingToJudge)
	}
}

func (k *keyJudge) showValue(t turn, v *app.ValueToJudge) {
	heading := map[app.Queue]string{app.SampleQueue: "Drawn", app.HeldQueue: "Held", app.WrongQueue: "Wrong"}[t.queue] + " value of " + display.Line(v.ID)
	if t.Sample != nil {
		heading += " (" + t.Sample.Standing() + ")"
	}
	k.sayf("\n%s\n", heading)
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

// ask acts on keys until one changes what is to be shown. It returns io.EOF to end.
func (k *keyJudge) ask(t turn) error {
	v := t.value
	if v == nil && k.stored == 0 && t.Skipped == 0 {
		return io.EOF
	}
	const ctrlC, ctrlD = "\x03", "\x04"
	for {
		switch key, err := k.readKey(t.keys()); {
		case err != nil:
			return err
		case key == "q" || key == ctrlC || key == ctrlD:
			return io.EOF
		case key == "u" && t.Last != nil:
			return k.undo(*t.Last)
		case key == "r" && v == nil:
			return k.project.ForgetSkips(k.stop, k.judging.In(t.queue))
		case v == nil:
		case key == "y":
			return k.count("Right.", k.judging.Judge(k.stop, t.queue, v.ValueRef, v.Story.Stamp, true))
		case key == "n" && t.queue != app.WrongQueue:
			return k.count("Wrong.", k.judging.Judge(k.stop, t.queue, v.ValueRef, v.Story.Stamp, false))
		case key == "s" && t.queue != app.SampleQueue:
			return k.project.Skip(k.stop, k.judging.In(t.queue), v.ID, v.Path)
		case key == "e":
			return k.correct(t)
		case key == "d":
			k.quote(v.ExcerptOf(len(v.Story.Document)))
			if err := k.renewLease(t); err != nil {
				return err
			}
		}
	}
}

func (t turn) keys() string {
	var keys []string
	for _, key := range []struct {
		applies bool
		text    string
	}{
		{t.value != nil, "y right"},
		{t.value != nil && t.queue != app.WrongQueue, "n wrong"},
		{t.value != nil, "e correct"},
		{t.value != nil, "d whole document"},
		{t.value != nil && t.queue != app.SampleQueue, "s skip"},
		{t.value == nil && t.Skipped > 0, "r bring back the skipped"},
		{t.Last != nil, "u undo"},
	} {
		if key.applies {
			keys = append(keys, key.text)
		}
	}
	return "[" + strings.Join(append(keys, "q quit"), ", ") + "]"
}

func (k *keyJudge) renewLease(t turn) error {
	others, err := k.project.RenewLease(k.stop, k.judging.In(t.queue), *t.Item)
	if len(others) > 0 {
		k.sayf("  This record is now open with %s.", display.Line(strings.Join(others, ", ")))
	}
	return err
}

func (k *keyJudge) correct(t turn) error {
	if err := k.renewLease(t); err != nil {
		return err
	}
	typed, err := k.readLine("  The right value (null for none, nothing to go back): ")
	if err != nil || typed == "" {
		return err
	} else if typed == "null" {
		typed = ""
	}
	record, err := t.value.RecordWith(typed)
	if err != nil {
		return err
	}
	return k.count("Corrected.", k.judging.Correct(k.stop, t.queue, t.value.ValueRef, t.value.Story.Stamp, record))
}

// count takes note of a step, unless it has failed.
func (k *keyJudge) count(step string, err error) error {
	if err == nil {
		k.stored++
		k.sayf("  %s", step)
	}
	return err
}

func (k *keyJudge) undo(last app.ValueStep) error {
	step, err := k.judging.Undo(k.stop, last.Number)
	if step != nil {
		k.stored = max(0, k.stored-1)
		k.sayf("  Undone: %s of %s.", display.Line(step.Path), display.Line(step.ID))
	}
	return err
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"testing"
)

func TestAStepThatIsCutShortNamesTheCause(t *testing.T) {
	cutShort := fmt.Errorf("opening the ledger: %w", context.DeadlineExceeded)
	a := &invocation{stop: t.Context(), abort: t.Context()}
	if err := a.explainStop(cutShort); !errors.Is(err, cutShort) {
		t.Errorf("with no deadline: %v", err)
	}

	defer a.setDeadline(0)()
	if err := a.explainStop(cutShort); !errors.Is(err, errDeadline) {
		t.Errorf("past the deadline: %v", err)
	}
	if err := a.explainStop(nil); err != nil {
		t.Errorf("work that ended in time: %v", err)
	}
}

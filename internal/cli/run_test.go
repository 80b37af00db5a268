package cli

import (
	"context"
	"errors"
	"fmt"
	"testing"
)

func TestAStepThatIsCutShortNamesTheCause(t *testing.T) {
	cutShort := fmt.Errorf("opening the ledger: %w", context.DeadlineExceeded)
	inv := &invocation{stop: t.Context(), abort: t.Context()}
	if err := inv.explainStop(cutShort); !errors.Is(err, cutShort) {
		t.Errorf("with no deadline: %v", err)
	}

	defer inv.setDeadline(0)()
	if err := inv.explainStop(cutShort); !errors.Is(err, errDeadline) {
		t.Errorf("past the deadline: %v", err)
	}
	if err := inv.explainStop(nil); err != nil {
		t.Errorf("work that ended in time: %v", err)
	}
}

package cli

import (
	"bufio"
	"errors"
	"fmt"
	"strings"

	"winnow/internal/display"
)

// errNoAnswer says that a question needs a flag, since nobody is there to ask.
var errNoAnswer = errors.New("no answer")

// confirm asks a person at a terminal a question of yes or no.
func (inv *invocation) confirm(question string) (bool, error) {
	if !display.IsTerminal(inv.stdin) || !inv.console.IsLive() {
		return false, errNoAnswer
	}
	for answers := bufio.NewReader(inv.stdin); ; {
		fmt.Fprint(inv.console, question+" [y/n] ")
		answer, err := interruptible(inv.stop, func() (string, error) { return answers.ReadString('\n') })
		if isStop(err) {
			return false, err
		} else if err != nil {
			return false, errNoAnswer
		}
		switch strings.ToLower(strings.TrimSpace(answer)) {
		case "y", "yes":
			return true, nil
		case "n", "no":
			return false, nil
		}
	}
}

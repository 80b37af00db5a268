package extract

import (
	"fmt"
	"slices"
	"strings"

	"winnow/internal/llm"
	"winnow/internal/task"
)

// maxProblemBytes bounds the list of problems in one re-ask, and so its cost. It
// holds a few hundred of the usual length.
const maxProblemBytes = 16 << 10

// feedback shows a model its latest reply and what is wrong with it. Older
// replies are left out: they cost tokens and invite the same mistakes.
func feedback(last Attempt, failures int, hasTools bool) []llm.Message {
	request := "Answer again, whole, as JSON alone. Keep what was right, and take every value from the document."
	if hasTools {
		request = strings.TrimSuffix(request, ".") + " or the tools."
	}
	reply := last.Reply
	if strings.TrimSpace(reply) == "" {
		reply = "(empty)" // some providers refuse a blank message
	}
	return []llm.Message{
		{Role: llm.Assistant, Content: reply},
		{Role: llm.User, Content: complaint(last, failures, request)},
	}
}

// freshStart follows a reply that was cut off. That reply is left out: it would
// take the room that the next one needs, and one that ran in circles would do so again.
func freshStart(last Attempt, failures int) llm.Message {
	const request = "Answer again, whole, as compact JSON alone."
	return llm.Message{Role: llm.User, Content: endOfDocument + complaint(last, failures, request)}
}

// fixRequest asks for a reply's syntax to be mended, with no document to look at.
func fixRequest(last Attempt, failures int) []llm.Message {
	const request = "The document is not shown again. Write the same answer as valid JSON, and add, drop or change no value."
	return []llm.Message{{Role: llm.User, Content: "Your answer was:\n" + last.Reply + "\n\n" + complaint(last, failures, request)}}
}

// complaint puts the problems last, where a model heeds them most.
func complaint(last Attempt, failures int, request string) string {
	var problems strings.Builder
	if last.Decline != nil && last.OmitsDocument {
		problems.WriteString("\n- You answered without the document. It is shown above: look again.")
	}
	for _, p := range last.Problems {
		problems.WriteString("\n- " + p.String())
	}
	return fmt.Sprintf("Your last answer cannot be used. You have failed %s on this document. %s\n\n"+
		"IMPORTANT: fix every one of these problems:%s", count(failures, "time"), request, clip(problems.String(), maxProblemBytes))
}

// endOfDocument leads whatever shares a message with the document.
const endOfDocument = "(End of the document.) "

// maxDoubtBytes bounds what one model is told of another's words.
const maxDoubtBytes = 2 << 10

// secondOpinion shows a model another's claim that a value is missing, if there is one.
func secondOpinion(doubt string) []llm.Message {
	if doubt == "" {
		return nil
	}
	text := endOfDocument + "Another reader said that it lacks a value: \"" + clip(doubt, maxDoubtBytes) +
		"\". Check for yourself. If you agree, answer with not_in_document."
	return []llm.Message{{Role: llm.User, Content: text}}
}

// turnedBack passes on the latest objections to a record that came from a cache or a recovery, and so has no reply to follow.
func turnedBack(events []Event) []llm.Message {
	for _, e := range slices.Backward(events) {
		if problems := e.Objections(); e.Attempt == 0 && problems != nil {
			text := endOfDocument + "This record for it was sent back:\n" + clip(e.Input, maxNeighbourBytes) + "\nThe reason: " + task.Summarize(problems)
			return []llm.Message{{Role: llm.User, Content: text}}
		}
	}
	return nil
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// clip cuts text to about limit bytes, between characters.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "… and more"
}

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

// cutOffFeedback follows a reply that was cut off. That reply is left out: it would
// take the room that the next one needs, and a model that got into a loop would repeat it.
func cutOffFeedback(last Attempt, failures int) []llm.Message {
	const request = "Answer again, whole, as compact JSON alone."
	return userMessage(endOfDocument + complaint(last, failures, request))
}

// syntaxFixRequest asks for a reply's syntax to be fixed, without showing the document.
func syntaxFixRequest(last Attempt, failures int) []llm.Message {
	const request = "The document is not shown again. Write the same answer as valid JSON, and add, drop or change no value."
	return userMessage("Your answer was:\n" + last.Reply + "\n\n" + complaint(last, failures, request))
}

// complaint tells a model what is wrong with its reply. The problems come last, where a model pays most attention.
func complaint(last Attempt, failures int, request string) string {
	var problems strings.Builder
	if last.Decline != nil && last.OmitsDocument {
		problems.WriteString("\n- You answered without the document. It is shown above: look again.")
	}
	for _, p := range last.Problems {
		problems.WriteString("\n- " + p.String())
	}
	return fmt.Sprintf("Your last answer cannot be used. You have failed %s on this document. %s\n\n"+
		"IMPORTANT: fix every one of these problems:%s", plural(failures, "time"), request, truncate(problems.String(), maxProblemBytes))
}

// endOfDocument starts any text that follows the document in the same message.
const endOfDocument = "(End of the document.) "

// maxQuoteBytes bounds a quotation of what a model wrote.
const maxQuoteBytes = 2 << 10

// secondOpinionRequest asks a model to check another's claim that a value is missing, if there is one.
func secondOpinionRequest(decline string) []llm.Message {
	if decline == "" {
		return nil
	}
	text := endOfDocument + "Another reader said that it lacks a value: \"" + truncate(decline, maxQuoteBytes) +
		"\". Check for yourself. If you agree, answer with not_in_document."
	return userMessage(text)
}

// reusedRecordFeedback passes on the latest objections to a record from a cache or an earlier round.
// Such a record has no reply in the conversation, so it is quoted.
func reusedRecordFeedback(events []Event) []llm.Message {
	for _, e := range slices.Backward(events) {
		if problems := e.Objections(); e.Attempt == 0 && problems != nil {
			text := endOfDocument + "This record for it was sent back:\n" + truncate(e.Input, maxNeighbourBytes) + "\nThe reason: " + task.Summarize(problems)
			return userMessage(text)
		}
	}
	return nil
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// truncate cuts text to about limit bytes, between characters.
func truncate(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "… and more"
}

package extract

import (
	"fmt"
	"slices"
	"strings"

	"winnow/internal/llm"
	"winnow/internal/task"
	"winnow/internal/texts"
)

// maxProblemBytes bounds the list of problems in one re-ask, and so its cost. It
// holds a few hundred of the usual length.
const maxProblemBytes = 16 << 10

// patchRequest follows the document in a call whose prompt has only the failing fields.
func patchRequest(last *Attempt, failures int, mayBeBlank bool) []llm.Message {
	request := "Answer as JSON alone."
	if mayBeBlank {
		request = "Use null where the document gives no value. " + request
	}
	return userMessage(endOfDocument + complaint(last, failures, request))
}

// freshRequest asks for the whole record again, without showing the bad reply.
func freshRequest(last *Attempt, failures int) []llm.Message {
	request := "Answer again, whole, as JSON alone."
	if last.CutOff {
		request = "Answer again, whole, as compact JSON alone."
	}
	return userMessage(endOfDocument + complaint(last, failures, request))
}

// revisionRequest shows a model its latest record and what is wrong with it.
func revisionRequest(last *Attempt, failures int, hasTools bool) []llm.Message {
	request := "Answer again, whole, as JSON alone. Keep what was right, and take every value from the document."
	if hasTools {
		request = strings.TrimSuffix(request, ".") + " or the tools."
	}
	reply := last.Reply
	if last.IsPatched {
		reply = string(last.Candidate)
	} else if strings.TrimSpace(reply) == "" {
		reply = "(empty)" // some providers refuse a blank message
	}
	return []llm.Message{
		{Role: llm.Assistant, Content: reply},
		{Role: llm.User, Content: complaint(last, failures, request)},
	}
}

// syntaxFixRequest asks for a reply's syntax to be fixed, without showing the document.
func syntaxFixRequest(last *Attempt, failures int) []llm.Message {
	const request = "The document is not shown again. Write the same answer as valid JSON, and add, drop or change no value."
	return userMessage("Your answer was:\n" + last.Reply + "\n\n" + complaint(last, failures, request))
}

// complaint tells a model what is wrong with its reply. The request comes last, since
// the problems quote the bad values, and a small model goes on from what it read last.
func complaint(last *Attempt, failures int, request string) string {
	var problems strings.Builder
	if last.Decline != nil && last.OmitsDocument {
		problems.WriteString("\n- You answered without the document. It is shown above: look again.")
	}
	for _, p := range last.Problems {
		problems.WriteString("\n- " + p.String())
	}
	return fmt.Sprintf("You have failed %s. IMPORTANT: your last answer had these problems:%s\n%s",
		plural(failures, "time"), truncate(problems.String(), maxProblemBytes), request)
}

// endOfDocument starts any text that follows the document in the same message.
const endOfDocument = "(End of the document.) "

// AfterDocument returns the last thing that a message says after its document, or all of a message that has none.
func AfterDocument(message string) string {
	if i := strings.LastIndex(message, endOfDocument); i >= 0 {
		return message[i+len(endOfDocument):]
	}
	return message
}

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

// truncate shortens text that is quoted to a model.
func truncate(text string, size int) string { return texts.TruncateBytes(text, size, "… and more") }

package openai

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"
	"time"

	"winnow/internal/llm"
)

// failure classifies the complaint and words it for people.
func (c complaint) failure(status int, header http.Header, now time.Time) *llm.Failure {
	prose := c.prose()
	effective := status
	if status < 300 {
		effective = cmp.Or(c.status, status)
	}
	class := c.class(effective, prose)

	message := c.shown()
	switch {
	case class == llm.Unknown && len(c.body) > 0:
		message = string(c.body)
	case status >= 300 && status < 400:
		target, _, _ := strings.Cut(header.Get("Location"), "?")
		message = "base_url redirects to " + cmp.Or(target, "another address") + "; set it to the API's own address"
	case class == llm.ModelMissing && !c.blamesModel(prose):
		message = "no chat API at this address; check base_url, which usually ends in /v1. The server said: " + message
	}

	f := failureOf(class, status, message)
	if !c.structured {
		f.Page = failureOf(class, status, c.shown()).Message
	}
	if class == llm.UnsupportedParameter {
		f.Parameter = c.parameter(prose)
	}
	if class == llm.ContextOverflow && capCounts.MatchString(prose) {
		f.Parameter = llm.ParamOutputCap
	}
	// A delay means nothing for the other classes: Gemini advises seconds for a daily quota.
	if class == llm.RateLimited || class == llm.Transient {
		f.RetryAfter = retryAfter(header, c.retryDelay, prose, now)
	}
	return f
}

// class asks, from the most to the least reliable: codes that have one meaning
// everywhere, wordings, codes that providers use loosely, and the status.
func (c complaint) class(status int, prose string) llm.Class {
	for _, code := range c.codes {
		if class := classOfCode(code); class != "" {
			return class
		}
	}
	for _, w := range wordings {
		if w.scope&scopeOf(status) != 0 && w.pattern.MatchString(prose) {
			return w.class
		}
	}
	switch {
	case c.hasCode("insufficient_quota"):
		return llm.NoQuota
	case status >= 500:
		return llm.Transient
	case c.hasCode("rate_limit_exceeded", "rate_limit_error", "resource_exhausted", "too_many_requests", "throttling"):
		return llm.RateLimited
	case c.hasCode("authentication_error", "unauthenticated", "permission_error", "permission_denied"):
		return llm.Auth
	case status == http.StatusBadRequest && c.param == "model":
		return llm.ModelMissing
	case status == http.StatusBadRequest && parameterNamed(c.param) != "":
		return llm.UnsupportedParameter
	}
	return classOfStatus(status, c.structured)
}

func classOfCode(code string) llm.Class {
	switch code {
	case "invalid_api_key", "invalidapikey", "api_key_invalid", "account_deactivated", "organization_restricted",
		"unsupported_country_region_territory", "ip_not_authorized":
		return llm.Auth
	case "credit_balance_exhausted", "organization_spend_limit_exceeded", "project_spend_limit_exceeded",
		"organization_usage_limit_exceeded", "enforced_spend_limit_reached", "billing_hard_limit_reached",
		"billing_not_active", "billing_error", "billing_disabled", "arrearage", "allocationquota.freetieronly",
		"budget_exceeded", "insufficient_user_quota", "exceeded_current_quota_error", "blocked_api_access":
		return llm.NoQuota
	case "model_not_found", "deploymentnotfound", "model_decommissioned", "unknown_model", "operationnotsupported",
		"invalid_model":
		return llm.ModelMissing
	case "context_length_exceeded", "exceed_context_size_error", "string_above_max_length", "request_too_large":
		return llm.ContextOverflow
	case "unsupported_parameter", "unsupported_value", "unknown_parameter", "invalid_json_schema", "invalid_function_parameters":
		return llm.UnsupportedParameter
	case "content_filter", "content_policy_violation", "responsibleaipolicyviolation", "data_inspection_failed",
		"datainspectionfailed", "moderation_blocked":
		return llm.ContentFilter
	case "json_validate_failed", "tool_use_failed", "output_parse_failed":
		return llm.BadRequest // the model's output was at fault, for this document
	case "throttling.ratequota", "throttling.burstrate", "limit_requests":
		return llm.RateLimited
	case "overloaded_error", "server_is_overloaded":
		return llm.Transient
	}
	return ""
}

// classOfStatus is the last resort. A 400 blames the document only when an API
// sent it: a bare one may come from anything on the way.
func classOfStatus(status int, fromAPI bool) llm.Class {
	const statusNoCapacity, statusClientClosed = 498, 499 // Groq; nginx
	switch status {
	case http.StatusBadRequest, http.StatusUnprocessableEntity:
		if fromAPI {
			return llm.BadRequest
		}
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusProxyAuthRequired:
		return llm.Auth
	case http.StatusPaymentRequired:
		return llm.NoQuota
	case http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusGone, http.StatusMovedPermanently,
		http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return llm.ModelMissing
	case http.StatusRequestEntityTooLarge:
		return llm.ContextOverflow
	case http.StatusTooManyRequests:
		return llm.RateLimited
	case http.StatusRequestTimeout, http.StatusConflict, http.StatusFailedDependency, http.StatusTooEarly,
		statusNoCapacity, statusClientClosed:
		return llm.Transient
	}
	if status < 300 {
		return llm.Transient
	}
	return llm.Unknown
}

// blamesModel tells a server that lacks the model from one that lacks the path.
func (c complaint) blamesModel(prose string) bool {
	said := prose + " " + c.param + " " + strings.Join(c.codes, " ")
	return c.structured && (strings.Contains(said, "model") || strings.Contains(said, "deployment") || strings.Contains(said, "no endpoints"))
}

var (
	advice      = regexp.MustCompile(`use \W?\w+\W? instead`)
	capTooLarge = regexp.MustCompile(capTooLargeWords)
	// capCounts finds an overflow that counts the room kept for the reply, which a smaller cap may cure.
	capCounts  = regexp.MustCompile(`max_tokens|max_completion_tokens|max_new_tokens|\d (in|for) the (completion|output)|\d output tokens`)
	parameters = regexp.MustCompile(`max_completion_tokens|max_tokens|temperature|` + outputWords)
)

// parameter is what an UnsupportedParameter complaint objects to: the one in its
// "param", or else the first that it mentions.
func (c complaint) parameter(prose string) llm.Parameter {
	if capTooLarge.MatchString(prose) {
		return llm.ParamOutputCap
	}
	return cmp.Or(parameterNamed(c.param), parameterNamed(advice.ReplaceAllString(prose, "")))
}

func parameterNamed(words string) llm.Parameter {
	switch name := llm.Parameter(parameters.FindString(words)); name {
	case "", llm.ParamMaxTokens, llm.ParamMaxCompletionTokens, llm.ParamTemperature:
		return name
	default:
		return llm.ParamOutput
	}
}

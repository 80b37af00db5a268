package config

import (
	"maps"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"winnow/internal/llm"
	"winnow/internal/task"
	"winnow/internal/task/schema"
	"winnow/internal/tool"
)

// Tool is one entry of tools: an HTTP endpoint, or a tool of an MCP server.
type Tool struct {
	task.Tool
	Name     string
	Limits   tool.Limits
	Endpoint tool.Endpoint
	// Server is an entry of mcp_servers, which calls the tool RemoteName.
	Server, RemoteName string
}

// Checker is a task's verify.
type Checker struct {
	Limits   tool.Limits
	Endpoint tool.Endpoint
}

const noParameters = `{"type":"object","properties":{}}`

// toolName is what every provider takes as a function's name.
var toolName = regexp.MustCompile(`^[A-Za-z_][\w-]{0,63}$`)

func defaultServiceLimits() tool.Limits {
	return tool.Limits{Timeout: 30 * time.Second, MaxResultBytes: 16 << 10, BreakerFailures: 5, BreakerCooldown: 30 * time.Second}
}

// expanding lets a reader replace variables, in a section that otherwise has none.
func expanding(read reader) reader {
	return func(v value) {
		v.expands = true
		read(v)
	}
}

func endpointKeys(e *tool.Endpoint) keys {
	return keys{"url": expanding(word(&e.URL)), "headers": expanding(named(&e.Headers, value.asText))}
}

func serviceKeys(e *tool.Endpoint, l *tool.Limits) keys {
	return endpointKeys(e).with(keys{
		"timeout":          period(&l.Timeout),
		"max_result_bytes": count(&l.MaxResultBytes, 1),
		"breaker":          breaker(&l.BreakerFailures, &l.BreakerCooldown),
	})
}

func (k keys) with(more keys) keys {
	maps.Copy(k, more)
	return k
}

func (t *Tool) keys(parameters *string) keys {
	methods := map[string]string{}
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		methods[strings.ToLower(method)] = method
	}
	return serviceKeys(&t.Endpoint, &t.Limits).with(keys{
		"description": text(&t.Description),
		"parameters":  schemaText(parameters),
		"method":      oneOf(&t.Endpoint.Method, methods),
		"mcp":         word(&t.Server),
		"name":        word(&t.RemoteName),
		"safe":        flag(&t.Safe),
		"backoff":     backoff(&t.Backoff),
		"approval":    flag(&t.Approval),
	})
}

func readTool(v value) Tool {
	t := Tool{Name: v.Key, RemoteName: v.Key, Limits: defaultServiceLimits(), Endpoint: tool.Endpoint{Method: http.MethodGet}}
	t.Backoff = defaultBackoff()
	parameters := noParameters
	v.read(t.keys(&parameters))
	t.MaxResultBytes = t.Limits.MaxResultBytes

	if !toolName.MatchString(t.Name) || t.Name == llm.AnswerFunction || t.Name == task.AskPerson {
		v.failf("a tool's name has up to 64 letters, digits, _ and -, and is neither %s nor %s", llm.AnswerFunction, task.AskPerson)
	}
	if v.isSet("backoff") && !t.Safe {
		v.at("backoff").failf("a call is sent again only if the tool is safe to repeat; add `safe: true` if it is")
	}
	switch {
	case v.isSet("mcp"):
		v.forbid("is for an HTTP tool, and this one is an MCP server's", "url", "method", "headers", "parameters")
		checkName(v.at("mcp"), "mcp_servers", t.Server, v.loader.config.Servers)
	case v.isSet("url"):
		v.forbid("is the tool's name at an MCP server, and this one has a url", "name")
		t.checkHTTP(v, parameters)
	default:
		v.failf("needs a url, or the name of a server in mcp")
	}
	return t
}

func (t *Tool) checkHTTP(v value, parameters string) {
	placeholders := acceptAddress(v, t.Endpoint)
	t.Parameters, _ = schema.Compile([]byte(parameters), nil) // schemaText has compiled it
	if t.Parameters.IsArray() {
		v.at("parameters").failf("must describe an object")
	}
	for _, name := range placeholders {
		if !t.Parameters.Shape().Declares(name) {
			v.at("url").failf("{%s} is none of the tool's parameters", shownName(name))
		}
	}
}

// acceptAddress checks an endpoint and notes its secrets. It returns the names of the placeholders in its URL.
func acceptAddress(v value, e tool.Endpoint) []string {
	v.loader.config.noteSecrets(llm.Endpoint{BaseURL: e.URL, Headers: e.Headers})
	placeholders, err := tool.Placeholders(e.URL)
	if err != nil && e.URL != "" {
		v.at("url").failf("%v", err)
	}
	checkEndpoint(v, llm.Endpoint{Headers: e.Headers})
	return placeholders
}

func (v value) forbid(why string, names ...string) {
	for _, name := range names {
		if v.isSet(name) {
			v.at(name).failf("%s", why)
		}
	}
}

func checkName[T any](v value, section, name string, entries map[string]T) {
	if _, found := entries[name]; !found && len(entries) == 0 {
		v.failf("the config has no %s section to find %q in", section, shownName(name))
	} else if !found {
		v.failf("the %s section has no entry %q; %s", section, shownName(name), suggest(name, slices.Sorted(maps.Keys(entries))))
	}
}

func readServer(v value) tool.ServerSettings {
	s := tool.ServerSettings{Dir: filepath.Dir(v.loader.file)}
	v.read(endpointKeys(&s.Endpoint).with(keys{
		"command": expanding(each(&s.Command, value.asText)),
		"env":     expanding(named(&s.Env, value.asText)),
	}))
	v.loader.config.noteSecrets(llm.Endpoint{Headers: s.Env})
	switch {
	case v.isSet("url"):
		v.forbid("is for a server that Winnow starts, and this one has a url", "command", "env")
		acceptAddress(v, s.Endpoint)
	case len(s.Command) == 0:
		v.failf("needs a command or a url")
	case !v.at("command").IsContainer() && strings.Contains(s.Command[0], " "):
		v.at("command").failf("no shell reads it, so write a list, such as [npx, -y, my-server]")
	default:
		v.forbid("is for a server with a url; a command takes env", "headers")
	}
	return s
}

func (t *taskDraft) readTools(v value) {
	t.Policy.Tools = map[string]task.Tool{}
	for _, item := range v.items() {
		name := strings.TrimSpace(item.asText())
		checkName(item, "tools", name, v.loader.config.Tools)
		if _, twice := t.Policy.Tools[name]; twice {
			continue
		}
		entry := v.loader.config.Tools[name]
		definition := task.ToolDefinition{Name: name, Description: entry.Description}
		if entry.Parameters != nil {
			definition.Parameters = entry.Parameters.Text()
		}
		t.Policy.Tools[name], t.definition.Tools = entry.Tool, append(t.definition.Tools, definition)
	}
}

// readVerify reads a checker, or its URL alone.
func (t *taskDraft) readVerify(v value) {
	c := &Checker{Limits: defaultServiceLimits()}
	if known := serviceKeys(&c.Endpoint, &c.Limits); !v.IsContainer() {
		known["url"](v)
	} else {
		v.read(known, "url")
	}
	if acceptAddress(v, c.Endpoint) != nil {
		v.at("url").failf("has no places for arguments: the record is sent in the body")
	}
	t.Checker, t.definition.Verify = c, true
}

func toolLimitKeys(l *task.ToolLimits) keys {
	return keys{
		"tool_calls": count(&l.All, 1),
		"per_tool": named(&l.Each, func(v value) (n int) {
			if v.Key != task.AskPerson {
				checkName(v, "tools", v.Key, v.loader.config.Tools)
			}
			count(&n, 1)(v)
			return n
		}),
	}
}

package worker

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"

	"winnow/internal/config"
	"winnow/internal/extract"
	"winnow/internal/redact"
	"winnow/internal/task"
	"winnow/internal/tool"
)

// services opens the tools and checkers of tasks, and closes them all at the end.
type services struct {
	config   *config.Config
	redactor *redact.Redactor
	log      *slog.Logger

	servers  map[string]*tool.Server
	tools    map[string]*tool.Service
	checkers []*tool.Service
}

func newServices(cfg *config.Config, redactor *redact.Redactor, log *slog.Logger) *services {
	s := &services{config: cfg, redactor: redactor, log: log, servers: map[string]*tool.Server{}, tools: map[string]*tool.Service{}}
	for name, settings := range cfg.Servers {
		s.servers[name] = tool.NewServer(name, settings)
	}
	return s
}

func (s *services) forTask(t config.Task) taskServices {
	ofTask := taskServices{}
	for name := range t.Policy.Tools {
		ofTask[name] = s.tool(s.config.Tools[name])
	}
	if c := t.Checker; c != nil {
		checker := tool.NewChecker(c.Endpoint, s.options("the checker of "+t.Name, c.Limits))
		ofTask[extract.Checker], s.checkers = checker, append(s.checkers, checker)
	}
	return ofTask
}

// tool gives tasks that share a tool the same breaker.
func (s *services) tool(t config.Tool) *tool.Service {
	switch options := s.options("the tool "+t.Name, t.Limits); {
	case s.tools[t.Name] != nil:
	case t.Server != "":
		s.tools[t.Name] = s.servers[t.Server].Tool(t.RemoteName, options)
	default:
		s.tools[t.Name] = tool.NewHTTP(t.Endpoint, t.Safe, options)
	}
	return s.tools[t.Name]
}

func (s *services) options(name string, limits tool.Limits) tool.Options {
	return tool.Options{Name: name, Limits: limits, Redactor: s.redactor, Log: s.log}
}

// describe returns a copy of some tools, with what their MCP servers say of them.
func (s *services) describe(ctx context.Context, tools map[string]task.Tool) (map[string]task.Tool, error) {
	tools = maps.Clone(tools)
	for name, t := range tools {
		entry := s.config.Tools[name]
		if entry.Server == "" {
			continue
		}
		description, parameters, err := s.servers[entry.Server].Describe(ctx, entry.RemoteName)
		if err != nil {
			return tools, errors.New(s.redactor.String(err.Error()))
		}
		t.Description, t.Parameters = cmp.Or(t.Description, description), parameters
		tools[name] = t
	}
	return tools, nil
}

func (s *services) close() {
	for _, service := range slices.AppendSeq(s.checkers, maps.Values(s.tools)) {
		service.Close()
	}
	for _, server := range s.servers {
		server.Close()
	}
}

// DescribeTools returns a task with what its MCP servers say of its tools, and leaves no server running.
func DescribeTools(ctx context.Context, cfg *config.Config, t config.Task) (_ config.Task, err error) {
	s := newServices(cfg, redact.New(cfg.Secrets()...), nil)
	defer s.close()
	t.Policy.Tools, err = s.describe(ctx, t.Policy.Tools)
	return t, err
}

// taskServices holds a task's tools by name, and its checker under [extract.Checker].
type taskServices map[string]*tool.Service

// unavailable says which of them take no call now.
func (s taskServices) unavailable() map[string]bool {
	if len(s) == 0 {
		return nil
	}
	down := make(map[string]bool, len(s))
	for name, service := range s {
		down[name] = service.IsDown()
	}
	return down
}

// outage is [Worker.Outage].
func (s taskServices) outage() string {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		if reason := s[name].DownReason(); reason != "" {
			return reason
		}
	}
	return ""
}

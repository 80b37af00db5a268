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
	"winnow/internal/tool"
)

// services are the tools and checkers of some tasks, ready to be called.
type services struct {
	config   *config.Config
	redactor *redact.Redactor
	log      *slog.Logger

	servers map[string]*tool.Server
	tools   map[string]*tool.Service
	// byTask holds each task's tools by name, and its checker under [extract.Checker].
	byTask map[string]map[string]*tool.Service
}

func newServices(cfg *config.Config, tasks map[string]config.Task, redactor *redact.Redactor, log *slog.Logger) *services {
	s := &services{
		config: cfg, redactor: redactor, log: log,
		servers: map[string]*tool.Server{}, tools: map[string]*tool.Service{}, byTask: map[string]map[string]*tool.Service{},
	}
	for name, settings := range cfg.Servers {
		s.servers[name] = tool.NewServer(name, settings)
	}
	for name, task := range tasks {
		s.byTask[name] = map[string]*tool.Service{}
		for toolName := range task.Policy.Tools {
			s.byTask[name][toolName] = s.tool(cfg.Tools[toolName])
		}
		if c := task.Checker; c != nil {
			s.byTask[name][extract.Checker] = tool.NewChecker(c.Endpoint, s.options("the checker of "+name, c.Limits))
		}
	}
	return s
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

// describe returns a task with what MCP servers say of its tools.
func (s *services) describe(ctx context.Context, task config.Task) (config.Task, error) {
	task.Policy.Tools = maps.Clone(task.Policy.Tools)
	for name, t := range task.Policy.Tools {
		entry := s.config.Tools[name]
		if entry.Server == "" {
			continue
		}
		description, parameters, err := s.servers[entry.Server].Describe(ctx, entry.RemoteName)
		if err != nil {
			return task, errors.New(s.redactor.String(err.Error()))
		}
		t.Description, t.Parameters = cmp.Or(t.Description, description), parameters
		task.Policy.Tools[name] = t
	}
	return task, nil
}

// unavailable lists a task's services that take no call now.
func (s *services) unavailable(task string) (down map[string]bool) {
	for name, service := range s.byTask[task] {
		if down == nil {
			down = map[string]bool{}
		}
		down[name] = service.IsDown()
	}
	return down
}

func (s *services) close() {
	for _, ofTask := range s.byTask {
		for _, service := range ofTask {
			service.Close()
		}
	}
	for _, server := range s.servers {
		server.Close()
	}
}

// Outage says which of a task's tools, or its checker, is down and why. It is empty if none is.
func (w *Worker) Outage(task string) string {
	ofTask := w.services.byTask[task]
	for _, name := range slices.Sorted(maps.Keys(ofTask)) {
		if trouble := ofTask[name].DownReason(); trouble != "" {
			return trouble
		}
	}
	return ""
}

// DescribeTools returns a task with what its MCP servers say of its tools, and leaves no server running.
func DescribeTools(ctx context.Context, cfg *config.Config, task config.Task) (config.Task, error) {
	s := newServices(cfg, nil, redact.New(cfg.Secrets()...), nil)
	defer s.close()
	return s.describe(ctx, task)
}

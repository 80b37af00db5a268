package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"winnow/internal/extract"
	"winnow/internal/task/schema"
)

// keyField is where a call's _meta holds its idempotency key. The protocol has no place of its own for one.
const keyField = "winnow/idempotency-key"

// Describe asks the server what one of its tools does and takes.
func (s *Server) Describe(ctx context.Context, name string) (description string, parameters *schema.Schema, err error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	session, err := s.connect(ctx)
	if err != nil {
		return "", nil, err
	}
	var names []string
	for t, err := range session.Tools(ctx, nil) {
		if err != nil {
			return "", nil, fmt.Errorf("listing the tools of the MCP server %s: %w", s.name, withoutURL(err))
		}
		if names = append(names, t.Name); t.Name != name {
			continue
		}
		text, err := json.Marshal(t.InputSchema)
		if err == nil {
			parameters, err = schema.Compile(text, nil)
		}
		if err != nil {
			return "", nil, fmt.Errorf("the MCP server %s gives %s a schema that cannot be used: %w", s.name, name, err)
		}
		return t.Description, parameters, nil
	}
	return "", nil, fmt.Errorf("the MCP server %s has no tool %q; it has: %s", s.name, name, strings.Join(names, ", "))
}

// Tool returns the service of one of the server's tools.
func (s *Server) Tool(name string, o Options) *Service {
	send := func(ctx context.Context, r Request) Answer {
		session, err := s.connect(ctx)
		if err != nil {
			return answerf(extract.Unsent, "%v", err)
		}
		result, err := session.CallTool(ctx, &mcp.CallToolParams{Meta: mcp.Meta{keyField: r.Key}, Name: name, Arguments: json.RawMessage(r.Input)})
		if err != nil {
			return s.failure(session, err)
		}
		switch text := resultText(result); {
		case len(text) > o.MaxResultBytes:
			return tooLarge(o.MaxResultBytes)
		case result.IsError:
			return Answer{Result: extract.Objected, Output: text}
		default:
			return Answer{Result: extract.Good, Output: text}
		}
	}
	return &Service{options: o, send: send, release: func() {}}
}

func (s *Server) failure(session *mcp.ClientSession, err error) Answer {
	refusal, refused := errors.AsType[*jsonrpc.Error](err)
	netErr, isNetErr := errors.AsType[*net.OpError](err)
	switch {
	case refused && refusal.Code == jsonrpc.CodeInvalidParams:
		return answerf(extract.Objected, "%s", refusal.Message)
	case errors.Is(err, mcp.ErrSessionMissing): // every call in flight gets this, not only the one that was turned away
		s.forget(session)
		return answerf(extract.Failed, "the MCP server %s has ended the session; the call may or may not have run", s.name)
	case isNetErr && netErr.Op == "dial":
		return answerf(extract.Unsent, "cannot connect to the MCP server %s: %v", s.name, withoutURL(err))
	default:
		// The watcher would forget the session of a process that has died, but maybe not before the next call.
		if s.settings.Command != nil && (errors.Is(err, io.EOF) || errors.Is(err, mcp.ErrConnectionClosed)) {
			s.forget(session)
		}
		return answerf(extract.Failed, "%v; the call may or may not have run", withoutURL(err))
	}
}

// resultText is what a model can read of a result.
func resultText(result *mcp.CallToolResult) string {
	var parts []string
	for _, content := range result.Content {
		switch content := content.(type) {
		case *mcp.TextContent:
			parts = append(parts, content.Text)
		case *mcp.EmbeddedResource:
			if content.Resource != nil {
				parts = append(parts, content.Resource.Text)
			}
		default:
			parts = append(parts, "(a part that is not text is left out)")
		}
	}
	if parts == nil && result.StructuredContent != nil {
		text, _ := json.Marshal(result.StructuredContent) // it was decoded from JSON
		return string(text)
	}
	return strings.Join(parts, "\n")
}

package notify

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"exec-mcp/internal/transport"
)

const (
	tasksExtension = "io.modelcontextprotocol/tasks"
	// taskPollMs is how often a client should ask. That costs no model any tokens.
	taskPollMs = 250
)

// Tasks serves the Tasks extension, by which a wait can outlast its request.
type Tasks struct {
	keep time.Duration

	mu      sync.Mutex
	tasks   map[string]*task
	working int
}

type task struct {
	taskState
	agent  string
	cancel context.CancelFunc
}

type taskState struct {
	ResultType    mcp.ResultType      `json:"resultType"`
	TaskID        string              `json:"taskId"`
	Status        mcp.TaskStatus      `json:"status"`
	CreatedAt     time.Time           `json:"createdAt"`
	LastUpdatedAt time.Time           `json:"lastUpdatedAt"`
	TTLMs         int64               `json:"ttlMs"`
	PollMs        int                 `json:"pollIntervalMs"`
	Result        *mcp.CallToolResult `json:"result,omitempty"`
}

// NewTasks answers tasks/* on conn. A task is kept for keep after its end.
func NewTasks(conn *transport.Conn, keep time.Duration) *Tasks {
	t := &Tasks{keep: keep, tasks: map[string]*task{}}
	done := mcp.Result{ResultType: mcp.ResultTypeComplete}
	conn.Handle("tasks/get", t.withTask(func(found *task) any { return found.taskState }))
	conn.Handle("tasks/update", t.withTask(func(*task) any { return done })) // none asks for input
	conn.Handle("tasks/cancel", t.withTask(func(found *task) any {
		found.cancel()
		return done
	}))
	return t
}

// Options declares the extension, except in a handshake: those protocols lack it.
func (*Tasks) Options() []server.ServerOption {
	hooks := &server.Hooks{}
	hooks.AddAfterInitialize(func(_ context.Context, _ any, _ *mcp.InitializeRequest, result *mcp.InitializeResult) {
		result.Capabilities.Extensions = nil
	})
	return []server.ServerOption{server.WithExtensions(map[string]any{tasksExtension: struct{}{}}), server.WithHooks(hooks)}
}

// Accepted reports whether the client of a request takes a task for an answer.
func (*Tasks) Accepted(ctx context.Context) bool {
	info := server.RequestProtocolInfoFromContext(ctx)
	return info != nil && info.Modern && info.ClientCapabilities.Extensions[tasksExtension] != nil
}

// Start answers a request with a task that completes with work's result. Work
// takes limit at most, and returns nil if it was cancelled.
func (t *Tasks) Start(r *transport.Request, limit time.Duration, work func(context.Context) *mcp.CallToolResult) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.working >= transport.MaxInFlight {
		return fmt.Errorf("more than %d tasks are working: wait for some to end, or cancel them", transport.MaxInFlight)
	}
	ctx, cancel := context.WithCancel(context.Background())
	now := time.Now().UTC()
	created := taskState{
		ResultType: mcp.ResultTypeComplete, TaskID: uuid.NewString(), Status: mcp.TaskStatusWorking,
		CreatedAt: now, LastUpdatedAt: now, TTLMs: (limit + t.keep).Milliseconds(), PollMs: taskPollMs,
	}
	started := &task{taskState: created, agent: r.Agent(), cancel: cancel}
	t.tasks[created.TaskID] = started
	t.working++
	go func() { t.finish(started, work(ctx)) }()

	created.ResultType = "task"
	r.ReplyWith(created)
	return nil
}

func (t *Tasks) finish(ended *task, result *mcp.CallToolResult) {
	t.mu.Lock()
	defer t.mu.Unlock()
	ended.cancel()
	t.working--
	ended.Status, ended.LastUpdatedAt = mcp.TaskStatusCancelled, time.Now().UTC()
	ended.TTLMs = (time.Since(ended.CreatedAt) + t.keep).Milliseconds()
	if result != nil {
		result.ResultType = mcp.ResultTypeComplete
		ended.Status, ended.Result = mcp.TaskStatusCompleted, result
	}
	time.AfterFunc(t.keep, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.tasks, ended.TaskID)
	})
}

func (t *Tasks) withTask(answer func(*task) any) transport.Handler {
	return func(_ context.Context, r *transport.Request) (any, error) {
		if !r.Modern() {
			return nil, transport.Error{Code: mcp.METHOD_NOT_FOUND, Message: "tasks need protocol 2026-07-28"}
		}
		var params struct {
			TaskID string `json:"taskId"`
		}
		if err := r.Params(&params); err != nil {
			return nil, err
		}
		t.mu.Lock()
		defer t.mu.Unlock()
		found := t.tasks[params.TaskID]
		if found == nil || found.agent != r.Agent() {
			return nil, errors.New("no such task: it may have expired")
		}
		return answer(found), nil
	}
}

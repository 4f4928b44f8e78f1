package thimble

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"
)

// Run is [Agent.Run] with history. Its tools must not use this conversation.
func (c *Conversation) Run(ctx context.Context, request string, options ...Option) (*Reply, error) {
	q, err := c.begin(ctx, options)
	if err != nil {
		return nil, err
	}
	defer c.busy.release()
	reply, err := c.ask(ctx, q, request)
	if err != nil {
		return nil, err
	}
	defer c.awaits.Store(false)
	q.choice = ChooseAuto()
	for step, calls := 1, reply.Calls; len(calls) > 0 && len(reply.Withheld) == 0; step++ {
		shown, err := q.executeAll(ctx, calls, reply)
		if err != nil && len(reply.Results) == 0 {
			return nil, err
		}
		if err != nil || !q.model.dialect.Traits().Context {
			return reply, err
		}
		if reply.StepLimit = step == q.maxSteps; reply.StepLimit {
			break
		}
		next, err := c.report(ctx, q, shown)
		if err != nil {
			return reply, err
		}
		reply.extend(next)
		calls = next.Calls
	}
	return reply, nil
}

// executeAll adds the results of calls to the reply, and returns them as the model is shown them.
func (q *query) executeAll(ctx context.Context, calls []Call, reply *Reply) (shown []string, err error) {
	began := time.Now()
	defer func() { reply.Timings.Tools += lap(&began) }()
	for _, call := range calls {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		result := q.execute(ctx, call)
		reply.Results = append(reply.Results, result)
		if result.Err == nil {
			q.done = append(q.done, call, result.Call)
		}
		text, err := result.MarshalJSON()
		if err != nil {
			return nil, err
		}
		shown = append(shown, string(text))
	}
	return shown, ctx.Err()
}

func (q *query) execute(ctx context.Context, call Call) Result {
	if q.approve != nil {
		approved, err := q.approve(ctx, Call{call.Name, slices.Clone(call.Arguments)})
		if err != nil {
			return Result{Call: call, Err: fmt.Errorf("%w: %w", ErrDenied, err)}
		}
		if call = approved; ctx.Err() != nil { // approval can take a person's time
			return Result{Call: call, Err: ctx.Err()}
		}
	}
	tool := q.set.find(call.Name)
	if tool == nil {
		return Result{Call: call, Err: fmt.Errorf("there is no tool named %q", call.Name)}
	}
	value, err := tool.Source.Call(ctx, call.Arguments)
	if err != nil {
		return Result{Call: call, Err: err}
	}
	encoded, err := marshal(value)
	if err != nil {
		encoded, _ = marshal(fmt.Sprintf("a %T that JSON cannot hold", value)) // the tool did run, so this must not read as its failure
	}
	return Result{Call: call, Value: encoded}
}

// extend adds a later step to a reply.
func (r *Reply) extend(next *Reply) {
	if len(next.Calls)+len(next.Withheld) > 0 {
		r.Confidence = min(r.Confidence, next.Confidence)
	}
	r.Calls, r.Withheld = slices.Concat(r.Calls, next.Calls), next.Withheld
	r.Ungrounded, r.Unused = append(r.Ungrounded, next.Ungrounded...), next.Unused
	r.Responded, r.Text, r.Reasoning, r.Raw = next.Responded, next.Text, next.Reasoning, cmp.Or(next.Raw, r.Raw)

	r.Usage.PromptTokens += next.Usage.PromptTokens
	r.Usage.AnswerTokens += next.Usage.AnswerTokens
	r.Usage.ReusedTokens += next.Usage.ReusedTokens
	r.Usage.PinnedTokens += next.Usage.PinnedTokens
	r.Usage.Passes += next.Usage.Passes
	r.Usage.Guesses += next.Usage.Guesses
	r.Usage.WrongGuesses += next.Usage.WrongGuesses
	r.Timings.Wait += next.Timings.Wait
	r.Timings.Pin += next.Timings.Pin
	r.Timings.Rank += next.Timings.Rank
	r.Timings.Prefill += next.Timings.Prefill
	r.Timings.Decode += next.Timings.Decode
}

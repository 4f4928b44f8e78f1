package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/thimble/thimble"
	"github.com/thimble/thimble/internal/cases"
	"github.com/thimble/thimble/internal/dialect"
	"github.com/thimble/thimble/internal/jsonout"
	"github.com/thimble/thimble/tools"
)

// answer is a line of eval's --out file.
type answer struct {
	ID           any                `json:"id"`
	Calls        []thimble.Call     `json:"function_calls"` // null after an error
	Confidence   float64            `json:"confidence"`
	MS           float64            `json:"ms"`
	PromptTokens int                `json:"prompt_tokens"`
	AnswerTokens int                `json:"answer_tokens"`
	Withheld     []thimble.Withheld `json:"suppressed_calls,omitempty"`
	Error        string             `json:"error,omitempty"`

	Signals  []float64 `json:"signals,omitempty"`
	badLabel error
}

type evalFlags struct {
	*agentFlags
	out  string
	show bool
}

func (a *app) evalCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "eval CASES.jsonl",
		Short: "Measure accuracy on a file of cases",
		Long: `Answer each case, and print the accuracy by category and what each gate withheld. No tool is run.

A case is a line of JSON with "query", "calls" ([] when no call is right) and "tools", and may have
"id", "category", "system", "facts", "history", "accept" and "critical". --tools and --system serve cases
without their own. An answer is right when it has exactly the expected calls, in any order, ignoring letter case.`,
		Example: `  echo '{"query": "timer for 5 minutes", "calls": [{"name": "set_timer", "arguments": {"minutes": 5}}]}' > cases.jsonl
  thimble eval cases.jsonl --tools tools.json --show
  thimble eval cases.jsonl --tools tools.json --threshold 0 --out answers.jsonl`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return usagef("give one file of cases")
			}
			return nil
		},
	}
	var f evalFlags
	command.Flags().StringVarP(&f.out, "out", "o", "", "write each answer as a line of JSON to this `file`")
	command.Flags().BoolVar(&f.show, "show", false, "print each wrong answer")
	f.agentFlags = a.agentFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error { return a.eval(command.Context(), args[0], &f) }
	return command
}

func (a *app) eval(ctx context.Context, path string, f *evalFlags) (err error) {
	all, err := readCases(path, f.hasTools())
	if err = cmp.Or(err, checkOut(f.out, append(f.files, path, a.model.name, a.model.adapter, a.model.index)...)); err != nil {
		return err
	}
	// Once cases with tools of their own are under way, the reading of each is not worth a bar.
	report, muted := a.progress, false
	a.progress = func(task string, done, total int64) {
		if !muted {
			report(task, done, total)
		}
	}
	agent, err := a.openSession(ctx, f.agentFlags)
	if err != nil {
		return err
	}
	defer agent.close()
	out := io.Discard
	if f.out != "" {
		file, createErr := os.Create(f.out)
		if createErr != nil {
			return inputError(f.out, createErr)
		}
		defer func() { err = cmp.Or(err, file.Close()) }()
		out = file
	}

	score := newScorecard(f.show)
	muted = !f.hasTools()
	report("evaluating", 0, int64(len(all)))
	for i, c := range all {
		got := answerCase(ctx, agent, f.system, c)
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := jsonout.Write(out, got); err != nil {
			return err
		}
		score.add(c, got)
		report("evaluating", int64(i+1), int64(len(all)))
	}
	return a.printScorecard(score)
}

func readCases(path string, haveTools bool) ([]cases.Case, error) {
	text, err := readFile(path, path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	all, err := cases.Parse(text)
	if err != nil {
		return nil, inputError(path, err)
	}
	for _, c := range all {
		if c.Tools == nil && !haveTools {
			return nil, inputError(path, fmt.Errorf(`case %v has no "tools", and --tools gives none`, c.ID))
		}
	}
	return all, nil
}

func answerCase(ctx context.Context, standing *session, system string, c cases.Case) answer {
	agent, err := agentOf(standing, c)
	var reply *thimble.Reply
	if err == nil {
		reply, err = ask(ctx, agent, c, cmp.Or(c.System, system))
	}
	if err != nil {
		return answer{ID: c.ID, Error: err.Error()}
	}
	return answer{
		ID: c.ID, Calls: append([]thimble.Call{}, reply.Calls...), Withheld: reply.Withheld,
		Confidence: jsonout.Round(reply.Confidence, 4), MS: jsonout.Round(reply.Timings.Answer().Seconds()*1000, 2),
		PromptTokens: reply.Usage.PromptTokens, AnswerTokens: reply.Usage.AnswerTokens,
		Signals: reply.Signals, badLabel: checkLabel(agent.Tools(), c.Calls),
	}
}

// ask puts a case to an agent, after its history.
func ask(ctx context.Context, agent *thimble.Agent, c cases.Case, system string) (*thimble.Reply, error) {
	options := []thimble.Option{thimble.WithSystem(system)}
	for _, fact := range dialect.NewBriefing(string(c.Facts), nil).Facts {
		options = append(options, thimble.WithFact(fact.Key, fact.Value))
	}
	var history []thimble.Message
	if c.History != nil {
		if err := json.Unmarshal(c.History, &history); err != nil {
			return nil, fmt.Errorf(`"history": %w`, err)
		}
	}
	conversation, err := agent.Resume(history)
	if err != nil {
		return nil, err
	}
	if c.Query == "" {
		return conversation.Continue(ctx, nil, options...)
	}
	return conversation.Complete(ctx, c.Query, options...)
}

func agentOf(standing *session, c cases.Case) (*thimble.Agent, error) {
	if c.Tools == nil {
		return standing.Agent, nil
	}
	list, err := tools.ParseList(c.Tools)
	if err != nil {
		return nil, err
	}
	return thimble.NewAgent(standing.model, list, standing.options...)
}

// checkLabel says why the expected calls could never be delivered, if so.
func checkLabel(list []*tools.Tool, expected []cases.Call) error {
	for _, call := range expected {
		i := slices.IndexFunc(list, func(tool *tools.Tool) bool { return tool.Name() == call.Name })
		if i < 0 {
			return fmt.Errorf("there is no tool %q", call.Name)
		}
		if _, err := list[i].Prepare(call.Arguments); err != nil {
			return err
		}
	}
	return nil
}

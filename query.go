package thimble

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/thimble/thimble/internal/decode"
	"github.com/thimble/thimble/internal/dialect"
	"github.com/thimble/thimble/internal/gate"
	"github.com/thimble/thimble/internal/grammar"
)

// query is one turn to answer. It changes nothing but itself: a conversation adopts its turns and offer on success.
type query struct {
	settings
	briefing
	model   *Model
	set     *toolset
	turns   []turn // the last is to be answered
	offer   *offer
	request string // the latest that the user made
	done    []Call // by this Run, as proposed and as approved
}

func (q *query) last() *turn { return &q.turns[len(q.turns)-1] }

// asked returns the latest turn that is not one of results.
func (q *query) asked() *turn {
	i := len(q.turns) - 1
	for i > 0 && q.turns[i].Results != "" {
		i--
	}
	return &q.turns[i]
}

// answer takes a turn from tools to checked calls.
func (q *query) answer(ctx context.Context) (*Reply, error) {
	traits := q.model.dialect.Traits()
	afterResults := q.last().Results != ""
	reply := &Reply{Confidence: 1, Unused: slices.Clone(q.unused)}
	if len(q.turns) > 1 && !traits.Context {
		reply.Unused = append(reply.Unused, "history")
	} else if q.last().unread {
		reply.Unused = append(reply.Unused, "results")
	}
	demanded, triggered, err := q.demanded()
	if err != nil {
		return nil, err
	}
	if q.choice.none || len(q.set.list) == 0 || q.last().unread {
		if reply.Responded = afterResults; len(q.set.list) == 0 {
			reply.Reasoning = "no tools declared, returning the empty call"
		}
		q.last().Answer = q.model.dialect.Recite(nil, "")
		return reply, nil
	}
	if q.offer, err = q.makeOffer(ctx, demanded, &reply.Timings); err != nil {
		return nil, err
	}
	reply.Offered, reply.NoToolNear = slices.Clone(q.offer.Matches), q.offer.NoToolNear
	if asked := q.asked(); asked.Dates == "" { // before results, it has them already unless it was resumed
		asked.Dates = q.dates(asked.Request, traits, q.offer.shown)
	}

	said, err := q.generate(ctx, q.scene(traits), q.job(demanded), reply)
	if err != nil {
		return nil, err
	}
	began := time.Now()
	reply.Responded, reply.Raw = said.List == "", said.List
	reply.Text, reply.Reasoning, reply.Confidence = said.Prose, said.Reasoning, said.Confidence
	q.last().Answer = said.Tokens
	q.judge(reply, &said, triggered)
	reply.Timings.Decode += lap(&began)
	q.model.settings.logger.DebugContext(ctx, "request answered", "calls", len(reply.Calls), "withheld", len(reply.Withheld),
		"confidence", reply.Confidence, "pinned_tokens", reply.Usage.PinnedTokens, "took", reply.Timings.Answer())
	return reply, nil
}

// reserve returns the tokens that a prompt must leave for its answer. A larger budget gets what happens to be left.
func (s *settings) reserve(traits dialect.Traits) int {
	return min(cmp.Or(s.maxTokens, traits.Budget), traits.Budget)
}

func (q *query) scene(traits dialect.Traits) dialect.Scene {
	scene := dialect.Scene{Briefing: q.Briefing, Today: q.now, Tools: q.offer.shown, Budget: q.reserve(traits)}
	for _, t := range q.turns {
		scene.Turns = append(scene.Turns, t.Turn)
	}
	return scene
}

func (q *query) job(demanded []*dialect.Tool) decode.Job {
	job := decode.Job{
		Tokenizer: q.model.weights.Tokenizer(), Vocabulary: q.model.vocabulary, Request: q.request,
		Options: grammar.Options{Required: q.choice.required || len(demanded) > 0, MaxCalls: q.maxCalls},
	}
	job.Context = q.asked().Dates + "\n" + q.last().Results
	if n := len(q.turns); n > 1 {
		job.Context += q.turns[n-2].arguments()
	}
	if q.model.dialect.Traits().Steered {
		evidence := q.evidence()
		evidence.Context = append(evidence.Context, q.asked().Dates)
		job.Evidence, job.Observe = gate.NewLedger(evidence), q.observe
	}
	if q.choice.named {
		job.Options.MaxCalls = 1
	}
	if len(demanded) == 0 {
		demanded = q.offer.shown
	}
	for _, tool := range demanded {
		job.Tools = append(job.Tools, tool.Decoded())
	}
	return job
}

// generate runs the model on a scene, and adds its work to the reply.
func (q *query) generate(ctx context.Context, scene dialect.Scene, job decode.Job, reply *Reply) (said dialect.Said, err error) {
	m, usage, timings := q.model, &reply.Usage, &reply.Timings
	began := time.Now()
	prompt, err := m.dialect.Prompt(scene)
	if err != nil {
		return said, err
	}
	q.turns = q.turns[prompt.Dropped:]
	scene.Budget = min(max(scene.Budget, q.maxTokens), m.info.Context-prompt.Position-len(prompt.Tokens))
	timings.Prefill += lap(&began)

	seat, err := m.seats.take(ctx, prompt.Sinks, prompt.Tokens)
	if err != nil {
		return said, err
	}
	defer m.seats.give(seat)
	timings.Wait += lap(&began)

	held := seat.holds(prompt.Sinks, prompt.Tokens)
	seat.forget()
	if held > 0 {
		usage.ReusedTokens = seat.Position()
	} else if err := m.start(ctx, seat, prompt, usage); err != nil {
		return said, err
	}
	timings.Pin += lap(&began)

	answer := m.dialect.Answer(scene, job, streamTo(q.stream))
	outcome, err := decode.Run(ctx, seat.Session, prompt.Tokens[held:], answer, scene.Budget, !q.noDrafts)
	if err != nil {
		return said, err
	}
	if said, err = answer.Finish(ctx, seat.Session, outcome.Tokens); err != nil {
		return said, err
	}
	if said.Read > 0 {
		seat.sinks, seat.tokens = prompt.Sinks, append(prompt.Tokens, said.Tokens[:said.Read]...)
	}
	timings.Prefill += outcome.FirstPass
	timings.Decode += lap(&began) - outcome.FirstPass
	usage.PromptTokens, usage.AnswerTokens = len(prompt.Tokens)-held, len(outcome.Tokens)
	usage.Passes, usage.Guesses, usage.WrongGuesses = outcome.Passes, outcome.Guesses, outcome.WrongGuesses
	return said, nil
}

// start puts a seat behind the sinks of a prompt.
func (m *Model) start(ctx context.Context, seat *seat, prompt dialect.Prompt, usage *Usage) error {
	p := pinner{model: m, seat: seat}
	sinks, err := p.all(ctx, prompt.Sinks)
	if err != nil {
		return err
	}
	for _, sink := range sinks {
		usage.ReusedTokens += sink.Len()
	}
	usage.PinnedTokens, usage.ReusedTokens = p.pinned, max(usage.ReusedTokens-p.pinned, 0)
	return seat.Reset(sinks, prompt.Position)
}
